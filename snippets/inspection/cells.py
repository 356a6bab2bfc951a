from snippets.drawing.cells import *
