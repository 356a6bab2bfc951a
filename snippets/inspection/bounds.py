from snippets.simulator.bounds import *
