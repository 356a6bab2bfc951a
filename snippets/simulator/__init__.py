"""A launch on the CPU as a card would run it: its values, its memory and its bugs.

Nothing here starts a process, sets a signal or reads the clock.
"""
