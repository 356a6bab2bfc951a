from snippets.compiling.compiler import *
