"""A reader's whole script, written for a GPU, in a process of its own."""
