"""Sum several rows a program. The tile's shape suits narrow rows, or columns."""

import torch
import triton
import triton.language as tl


# --8<-- [start:kernel]
@triton.jit
def sum_tiled_kernel(
    x_ptr, out_ptr, n_rows, n_cols, stride_row, stride_col,
    BLOCK_ROWS: tl.constexpr, BLOCK_COLS: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0).to(tl.int64) * BLOCK_ROWS + tl.arange(0, BLOCK_ROWS)
    row_ptrs = x_ptr + rows[:, None] * stride_row
    totals = tl.zeros([BLOCK_ROWS, BLOCK_COLS], tl.float32)
    for start in range(0, n_cols, BLOCK_COLS):
        cols = start + tl.arange(0, BLOCK_COLS).to(tl.int64)[None, :]
        in_bounds = (rows[:, None] < n_rows) & (cols < n_cols)
        totals += tl.load(row_ptrs + cols * stride_col, mask=in_bounds, other=0.0)
    tl.store(out_ptr + rows, tl.sum(totals, axis=1), mask=rows < n_rows)
    # --8<-- [end:kernel]


def sum_tiled(
    x: torch.Tensor, block_rows: int | None = None, block_cols: int | None = None
) -> torch.Tensor:
    """Sum the rows of a matrix with any strides and at most 2**30 columns."""
    if x.dim() != 2 or x.shape[1] > 2**30:
        raise ValueError("x must be a matrix of at most 2**30 columns")
    n_rows, n_cols = x.shape
    # Unless told otherwise, a tile has 4,096 elements and is as wide as a row allows.
    widest = max(4096 // (block_rows or 1), 1)
    block_cols = block_cols or min(triton.next_power_of_2(max(n_cols, 1)), widest)
    block_rows = block_rows or max(4096 // block_cols, 1)
    out = x.new_empty(n_rows)
    sum_tiled_kernel[(triton.cdiv(n_rows, block_rows),)](
        x, out, n_rows, n_cols, *x.stride(),
        BLOCK_ROWS=block_rows, BLOCK_COLS=block_cols,
    )  # fmt: skip
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(30.0, device=device).view(5, 6)
    print(sum_tiled(x.T, 4, 2).tolist())  # the rows of x.T are the columns of x
    assert torch.equal(sum_tiled(x.T, 4, 2), x.sum(0))
