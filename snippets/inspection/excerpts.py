from snippets.drawing.excerpts import *
