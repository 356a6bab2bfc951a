from snippets.simulator.views import *
