"""The helper lacks `@triton.jit`."""

import torch
import triton
import triton.language as tl


def squared(x):
    return x * x


@triton.jit
def square(x):
    at = x + tl.arange(0, 64)
    tl.store(at, squared(tl.load(at)))  # here


x = torch.ones(64, device="cuda")
square[(1,)](x)
