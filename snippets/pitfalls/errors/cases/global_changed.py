"""A constant that is changed after the kernel was compiled."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
VALUE = tl.constexpr(2.0)


@triton.jit
def fill_kernel(out_ptr):
    tl.store(out_ptr, VALUE)


out = torch.empty(1, device=device)
fill_kernel[(1,)](out)
VALUE = tl.constexpr(3.0)
fill_kernel[(1,)](out)
# --8<-- [end:shown]
