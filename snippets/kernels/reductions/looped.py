"""Sum rows of any length: one program a row, one block after another."""

import torch
import triton
import triton.language as tl


# --8<-- [start:kernel]
@triton.jit
def sum_looped_kernel(
    x_ptr, out_ptr, n_cols, stride_row, stride_col, BLOCK: tl.constexpr
):
    row = tl.program_id(0).to(tl.int64)  # offsets may pass 2**31
    row_ptr = x_ptr + row * stride_row
    totals = tl.zeros([BLOCK], tl.float32)  # a running total for each lane
    for start in range(0, n_cols, BLOCK):
        cols = start + tl.arange(0, BLOCK).to(tl.int64)
        totals += tl.load(row_ptr + cols * stride_col, mask=cols < n_cols, other=0.0)
    tl.store(out_ptr + row, tl.sum(totals, axis=0))  # the lanes meet only once
    # --8<-- [end:kernel]


def sum_looped(x: torch.Tensor, block: int | None = None) -> torch.Tensor:
    """Sum the rows of a matrix with any strides and at most 2**30 columns."""
    if x.dim() != 2 or x.shape[1] > 2**30:
        raise ValueError("x must be a matrix of at most 2**30 columns")
    n_rows, n_cols = x.shape
    block = block or min(triton.next_power_of_2(max(n_cols, 1)), 4096)
    out = x.new_empty(n_rows)
    sum_looped_kernel[(n_rows,)](x, out, n_cols, *x.stride(), BLOCK=block)
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(30.0, device=device).view(3, 10)
    print(sum_looped(x, block=4).tolist())
    assert torch.equal(sum_looped(x, block=4), x.sum(1))
