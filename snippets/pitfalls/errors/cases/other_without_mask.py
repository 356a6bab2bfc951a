"""A value for masked lanes, in a load with no mask."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def pad_kernel(x_ptr, out_ptr, n):
    offsets = tl.arange(0, 4)
    x = tl.load(x_ptr + offsets, other=0.0)
    tl.store(out_ptr + offsets, x)


out = torch.empty(4, device=device)
pad_kernel[(1,)](torch.ones(3, device=device), out, 3)
# --8<-- [end:shown]
