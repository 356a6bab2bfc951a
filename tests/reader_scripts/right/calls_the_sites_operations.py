"""Compares its own kernel with the site's operations."""

import torch
import triton
import triton.language as tl

from snippets import ops


@triton.jit
def scale(src, dst, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + i, tl.load(src + i, mask=i < n) * factor, mask=i < n)


def scaled(x, factor):
    assert x.is_cuda and x.is_contiguous()
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    scale[(triton.cdiv(x.numel(), 64),)](x, out, x.numel(), factor, BLOCK=64)
    return out


x = torch.randn(4, 25, device="cuda", requires_grad=True)
ops.softmax(x).square().sum().backward()
assert x.grad.is_cuda
with torch.no_grad():
    torch.testing.assert_close(ops.add(x, ops.add(x, x)), scaled(x, 3))
