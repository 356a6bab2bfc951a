"""The block's size comes as an ordinary argument, under two decorators."""

import torch
import triton
import triton.language as tl


@triton.autotune(
    [triton.Config({}, num_warps=warps) for warps in (1, 2)],
    key=[],
)
@triton.jit
def clear(x, size):
    tl.store(x + tl.arange(0, size), 0.0)  # here


x = torch.ones(64, device="cuda")
clear[(1,)](x, 64)
