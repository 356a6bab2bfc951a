"""A name that is used after the loop that made it."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def last_kernel(x_ptr, out_ptr, n):
    for i in range(n):
        last = tl.load(x_ptr + i)
    tl.store(out_ptr, last)


out = torch.empty(1, device=device)
last_kernel[(1,)](torch.arange(4.0, device=device), out, 4)
# --8<-- [end:shown]
