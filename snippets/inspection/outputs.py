from snippets.simulator.outputs import *
