"""A kernel for a target, with no GPU: its listings, layouts and resources."""
