from snippets.compiling.layouts import *
