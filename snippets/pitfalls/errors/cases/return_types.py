"""A helper whose two returns have different shapes."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def keep(x, n):
    if n == 0:
        return tl.sum(x) * 0
    return x


@triton.jit
def keep_kernel(x_ptr, n):
    offsets = tl.arange(0, 4)
    tl.store(x_ptr + offsets, keep(tl.load(x_ptr + offsets), n))


out = torch.arange(4.0, device=device)
keep_kernel[(1,)](out, 4)
# --8<-- [end:shown]
