"""One number from a sum that cancels, left in an argument by atomics."""

import torch
import triton
import triton.language as tl


@triton.jit
def dot_kernel(x_ptr, y_ptr, out_ptr, sx, sy, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x, y = tl.load(x_ptr + i * sx, i < n, 0.0), tl.load(y_ptr + i * sy, i < n, 0.0)
    tl.atomic_add(out_ptr, tl.sum(x * y))


def mine(x, y, out):
    dot_kernel[(triton.cdiv(len(x), 128),)](
        x, y, out, x.stride(0), y.stride(0), len(x), 128
    )


def reference(x, y, out):
    return x @ y


def inputs(size, device):
    x, y = torch.randn(2, size, device=device)
    return x, y, torch.zeros((), device=device)
