"""The result of libdevice, which is None in the interpreter, converted."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
from triton.language.extra import libdevice


@triton.jit
def tanh_kernel(x_ptr):
    tl.store(x_ptr, libdevice.tanh(tl.load(x_ptr)).to(tl.float16))


out = torch.tensor([0.5], device=device)
tanh_kernel[(1,)](out)
# --8<-- [end:shown]
