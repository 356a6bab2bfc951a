"""A method of tensors called on a float argument."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def fill_kernel(out_ptr, value):
    tl.store(out_ptr, value.to(tl.float16))


out = torch.empty(1, device=device)
fill_kernel[(1,)](out, 2.0)
# --8<-- [end:shown]
