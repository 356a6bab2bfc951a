"""What each exercise asks: its place on the path, `reference` and `cases`.

Both are written in NumPy, so that a web page with no PyTorch judges by the same values.
"""
