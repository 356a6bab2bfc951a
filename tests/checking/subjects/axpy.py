"""Elementwise, behind a launcher that asserts what it takes."""

import torch
import triton
import triton.language as tl


@triton.jit
def axpy_kernel(X, Y, Z, alpha, N, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(X + i, mask=i < N)
    y = tl.load(Y + i, mask=i < N)
    tl.store(Z + i, alpha * x + y, mask=i < N)


def mine(x, y, alpha):
    assert x.is_cuda and y.is_cuda
    assert x.is_contiguous() and y.is_contiguous(), "make them contiguous"
    z = torch.empty_like(x)
    axpy_kernel[(triton.cdiv(len(x), 64),)](x, y, z, alpha, len(x), BLOCK=64)
    return z


def reference(x, y, alpha):
    return alpha * x + y


def inputs(size, device):
    return torch.randn(size, device=device), torch.randn(size, device=device), 0.3
