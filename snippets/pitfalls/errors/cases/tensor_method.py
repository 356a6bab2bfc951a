"""A method of PyTorch's tensors called on a block."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def mean_kernel(x_ptr, out_ptr, n):
    x = tl.load(x_ptr + tl.arange(0, 4))
    tl.store(out_ptr, x.mean())


out = torch.empty(1, device=device)
mean_kernel[(1,)](2 * torch.arange(4.0, device=device), out, 4)
# --8<-- [end:shown]
