"""A function that the kernel calls reads a plain global."""

import torch
import triton
import triton.language as tl

EPSILON = 1e-5


@triton.jit
def steadied(x):
    return x + EPSILON  # here


@triton.jit
def invert(x):
    at = x + tl.arange(0, 64)
    tl.store(at, 1 / steadied(tl.load(at)))


x = torch.ones(64, device="cuda")
invert[(1,)](x)
