"""A call of libdevice, which only a GPU can run."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
from triton.language.extra import libdevice


@triton.jit
def tanh_kernel(x_ptr):
    x = tl.load(x_ptr)
    tl.store(x_ptr, libdevice.tanh(x))


out = torch.tensor([0.5], device=device)
tanh_kernel[(1,)](out)
# --8<-- [end:shown]
