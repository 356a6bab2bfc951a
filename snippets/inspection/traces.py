from snippets.simulator.launches import *
from snippets.simulator.traces import *
