"""A block of values stored through one pointer."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def count_kernel(out_ptr):
    offsets = tl.arange(0, 4)
    tl.store(out_ptr, offsets)


out = torch.empty(4, device=device)
count_kernel[(1,)](out)
# --8<-- [end:shown]
