from snippets.drawing.figure import *
