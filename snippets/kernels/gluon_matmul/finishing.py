"""The sums of one warpgroup: how they begin, gain a bias, and leave for the result."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import fence_async_shared, tma

from snippets.kernels.awkward.pieces import result_for
from snippets.kernels.hopper import async_store, sync_warps


@gluon.jit
def warpgroup_zeros(ROWS: gl.constexpr, COLS: gl.constexpr):
    layout: gl.constexpr = gl.NVMMADistributedLayout([3, 0], [4, 1], [16, COLS, 16])
    return gl.zeros([ROWS, COLS], gl.float32, layout)


@gluon.jit
def bias_for(sums, bias_ptr, col, N):
    """Asked for before a tile's products, it has arrived by their end."""
    cols = col + gl.arange(0, sums.shape[1], gl.SliceLayout(0, sums.type.layout))
    return gl.load(bias_ptr + cols, mask=cols < N)[None, :]


@gluon.jit
def halves_of(sums):
    return gl.split(sums.reshape(sums.shape[0], 2, sums.shape[1] // 2).permute(0, 2, 1))


@gluon.jit
def send(desc, buffer, values, row, col):
    """Start a store. The one before may be under way, so it needs another buffer."""
    tma.store_wait(1)
    sync_warps()
    buffer.store(values.to(desc.dtype))
    fence_async_shared()
    async_store(desc, [row, col], buffer)


def checked_result(
    a: torch.Tensor,
    b: torch.Tensor,
    bias: torch.Tensor | None,
    out: torch.Tensor | None,
) -> torch.Tensor:
    """`out` or a new result, once any bias is known to suit it."""
    c = result_for(a, b, out)
    if bias is not None and (bias.shape != c.shape[1:] or not bias.is_contiguous()):
        raise ValueError(f"bias must be contiguous, and {c.shape[1]} long")
    return c
