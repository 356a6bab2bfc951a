from snippets.running.stand_in import *
