"""A small stand-in for torch, on NumPy, forward only.

It gives PyTorch's values, types and strides, or it raises: what it lacks is a
`NeedsInstallError`. `namespace.modules()` gives it under PyTorch's names.
"""
