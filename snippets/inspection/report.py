from snippets.simulator.traces import *
