"""Passes one jitted function to another, and scans with a third."""

import torch
import triton
import triton.language as tl


@triton.jit
def clipped(x):
    return tl.clamp(x, -1.0, 1.0)


@triton.jit
def larger(a, b):
    return tl.maximum(a, b)


@triton.jit(do_not_specialize=["n"])
def running_peak(x, out, bias, n, FIRST: tl.constexpr, BLOCK: tl.constexpr = 32):
    i = tl.arange(0, BLOCK)
    values = FIRST(tl.load(x + i, i < n, -1.0))
    if bias is not None:
        values += tl.load(bias)
    tl.store(out + i, tl.associative_scan(values, 0, larger), i < n)


x = torch.linspace(-2, 2, 20, device="cuda").roll(3).neg()
out = torch.empty_like(x)
running_peak[(1,)](x, out, None, n=20, FIRST=clipped)
assert torch.equal(out, x.clamp(-1, 1).cummax(0).values)
