from snippets.simulator.tracer import *
