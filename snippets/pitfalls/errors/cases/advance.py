"""A call of tl.advance, which went with the block pointers."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def second_kernel(x_ptr, out_ptr):
    tl.store(out_ptr, tl.load(tl.advance(x_ptr, (1,))))


out = torch.empty(1, device=device)
second_kernel[(1,)](torch.ones(2, device=device), out)
# --8<-- [end:shown]
