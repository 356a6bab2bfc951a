"""A print with no label."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def double_kernel(x_ptr):
    x = tl.load(x_ptr)
    print(x)
    tl.store(x_ptr, 2 * x)


out = torch.ones(1, device=device)
double_kernel[(1,)](out)
# --8<-- [end:shown]
