from snippets.compiling.listings import *
