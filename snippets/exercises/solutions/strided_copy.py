"""Copy a matrix in tiles, reading with its strides and writing with the output's."""

import torch
import triton
import triton.language as tl


# --8<-- [start:answer]
@triton.jit
def strided_copy_kernel(
    x_ptr, out_ptr, n_rows, n_cols, stride_row, stride_col, TILE: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    cols = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    exists = (rows < n_rows) & (cols < n_cols)
    x = tl.load(x_ptr + rows * stride_row + cols * stride_col, mask=exists)
    tl.store(out_ptr + rows * n_cols + cols, x, mask=exists)
    # --8<-- [end:answer]


def strided_copy(x: torch.Tensor, tile: int = 16) -> torch.Tensor:
    out = x.new_empty(x.shape)
    grid = triton.cdiv(x.size(1), tile), triton.cdiv(x.size(0), tile)
    strided_copy_kernel[grid](x, out, *x.shape, *x.stride(), TILE=tile)
    return out
