"""A running sum starts as a number, and becomes a block."""

import torch
import triton
import triton.language as tl


@triton.jit
def fold(x, n):
    i, total = tl.arange(0, 16), 0.0
    for start in range(0, n, 16):  # here
        total += tl.load(x + start + i)
    tl.store(x + i, total)


x = torch.ones(64, device="cuda")
fold[(1,)](x, 64)
