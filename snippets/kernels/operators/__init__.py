"""One kernel, and the ways from Python to its launch."""
