"""A block raised to a power with **."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def square_kernel(x_ptr):
    x = tl.load(x_ptr)
    tl.store(x_ptr, x**2)


out = torch.tensor([3.0], device=device)
square_kernel[(1,)](out)
# --8<-- [end:shown]
