from snippets.compiling.forks import *
