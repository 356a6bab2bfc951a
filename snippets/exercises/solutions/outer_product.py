"""An outer product: load two vectors, and broadcast in registers."""

import torch
import triton
import triton.language as tl


# --8<-- [start:answer]
@triton.jit
def outer_product_kernel(x_ptr, y_ptr, out_ptr, m, n, TILE: tl.constexpr):
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    cols = tl.program_id(0) * TILE + tl.arange(0, TILE)
    x = tl.load(x_ptr + rows, mask=rows < m)
    y = tl.load(y_ptr + cols, mask=cols < n)
    exists = (rows[:, None] < m) & (cols[None, :] < n)
    offsets = rows[:, None] * n + cols[None, :]
    tl.store(out_ptr + offsets, x[:, None] * y[None, :], mask=exists)
    # --8<-- [end:answer]


def outer_product(x: torch.Tensor, y: torch.Tensor, tile: int = 16) -> torch.Tensor:
    out = x.new_empty(len(x), len(y))
    grid = triton.cdiv(len(y), tile), triton.cdiv(len(x), tile)
    outer_product_kernel[grid](x, y, out, len(x), len(y), TILE=tile)
    return out
