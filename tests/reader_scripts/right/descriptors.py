"""Copies tiles through a descriptor from the host, and one made in the kernel."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def negate(source, out, n_rows, n_cols):
    target = tl.make_tensor_descriptor(out, [n_rows, n_cols], [n_cols, 1], [8, 32])
    corner = [tl.program_id(0) * 8, tl.program_id(1) * 32]
    target.store(corner, -source.load(corner))


triton.set_allocator(
    lambda size, align, stream: torch.empty(size, dtype=torch.int8, device="cuda")
)
x = torch.randn(20, 48, device="cuda")
out = torch.empty_like(x)
negate[3, 2](TensorDescriptor.from_tensor(x, [8, 32]), out, 20, 48)
assert torch.equal(out, -x)
