from snippets.simulator.findings import *
