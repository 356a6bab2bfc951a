"""A branch that gives a name another type."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def halve_kernel(x_ptr, limit):
    x = tl.load(x_ptr)
    if x > limit:
        x = x / 2
    tl.store(x_ptr, x)


out = torch.tensor([8], dtype=torch.int32, device=device)
halve_kernel[(1,)](out, 5)
# --8<-- [end:shown]
