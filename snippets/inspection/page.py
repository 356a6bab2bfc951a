from snippets.drawing.page import *
