"""A tensor descriptor over rows that are 30 bytes apart."""

import torch
import triton
import triton.language as tl

device = "cuda" if torch.cuda.is_available() else "cpu"


# --8<-- [start:shown]
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def sum_kernel(x, out_ptr):
    tl.store(out_ptr, tl.sum(x.load([0, 0]).to(tl.float32)))


x = torch.ones(5, 15, device=device).half()
out = torch.empty(1, device=device)
sum_kernel[(1,)](TensorDescriptor.from_tensor(x, block_shape=[8, 16]), out)
# --8<-- [end:shown]
