"""A function for the launcher, given a kernel's run-time value."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def blocks_kernel(out_ptr, n):
    tl.store(out_ptr, triton.cdiv(n, 4))


out = torch.empty(1, device=device)
blocks_kernel[(1,)](out, 10)
# --8<-- [end:shown]
