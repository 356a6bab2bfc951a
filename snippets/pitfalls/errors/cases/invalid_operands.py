"""An offset that is a float."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def repeat_kernel(x_ptr, out_ptr):
    offsets = tl.arange(0, 4)
    tl.store(out_ptr + offsets, tl.load(x_ptr + offsets / 2))


out = torch.empty(4, device=device)
repeat_kernel[(1,)](torch.tensor([5.0, 7.0], device=device), out)
# --8<-- [end:shown]
