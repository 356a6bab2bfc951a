from snippets.drawing.narration import *
