"""An array of NumPy's stands where a tensor should."""

import torch
import triton
import triton.language as tl


@triton.jit
def clear(x):
    tl.store(x + tl.program_id(1) + tl.arange(0, 1), 0.0)


clear[(1,)](torch.ones(4).numpy())  # here
