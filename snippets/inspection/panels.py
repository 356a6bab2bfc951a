from snippets.drawing.panels import *
