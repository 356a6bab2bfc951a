"""The number of warps is not a power of two."""

import torch
import triton
import triton.language as tl


@triton.jit
def clear(x):
    tl.store(x + tl.program_id(1) + tl.arange(0, 1), 0.0)


x = torch.ones(64, device="cuda")
clear[(1,)](x, num_warps=3)  # here
