"""A trace as figures and words."""
