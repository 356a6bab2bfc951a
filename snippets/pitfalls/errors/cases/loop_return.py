"""A loop that is left with `return`."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def count_kernel(out_ptr, n):
    for i in range(4):
        if i >= n:
            return
        tl.store(out_ptr + i, i)


out = torch.zeros(4, device=device)
count_kernel[(1,)](out, 3)
# --8<-- [end:shown]
