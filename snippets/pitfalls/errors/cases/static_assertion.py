"""A seed that is a float, which a static_assert in tl.rand refuses."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
@triton.jit
def keep_kernel(out_ptr, seed):
    offsets = tl.arange(0, 4)
    tl.store(out_ptr + offsets, tl.rand(seed, offsets) < 1)


out = torch.empty(4, device=device)
keep_kernel[(1,)](out, 123.0)
# --8<-- [end:shown]
