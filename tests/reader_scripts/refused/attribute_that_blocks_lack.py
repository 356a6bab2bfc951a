"""A block has `sum`, but no `mean`."""

import torch
import triton
import triton.language as tl


@triton.jit
def average(x):
    values = tl.load(x + tl.arange(0, 64))
    tl.store(
        x,
        values.mean(),  # here
    )


x = torch.ones(64, device="cuda")
average[(1,)](x)
