"""A number where the grid should be a tuple."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def count_kernel(out_ptr):
    tl.store(out_ptr + tl.program_id(0), tl.program_id(0))


out = torch.empty(4, device=device)
count_kernel[4](out)
# --8<-- [end:shown]
