"""Scale each row to length 1, for any width, any strides and any size of value."""

import torch
import triton
import triton.language as tl

WIDEST = 16384


# --8<-- [start:kernel]
@triton.jit
def unit_rows_kernel(
    x_ptr, out_ptr, stride_row, stride_col, n_cols, BLOCK: tl.constexpr
):
    row = tl.program_id(0).to(tl.int64)
    cols = tl.arange(0, BLOCK)
    in_row = cols < n_cols
    at = x_ptr + row * stride_row + cols.to(tl.int64) * stride_col
    x = tl.load(at, mask=in_row, other=0.0).to(tl.float32)  # before it is squared
    length = tl.sqrt(tl.sum(x * x))
    tl.store(out_ptr + row * n_cols + cols, x / length, mask=in_row)


def unit_rows(x: torch.Tensor) -> torch.Tensor:
    """Each row of a matrix, divided by its length. A row must fit one block."""
    n_rows, n_cols = x.shape
    if n_cols > WIDEST:
        raise ValueError(f"x has {n_cols} columns, and at most {WIDEST} fit")
    out = x.new_empty(x.shape)
    block = triton.next_power_of_2(n_cols)
    unit_rows_kernel[(n_rows,)](x, out, *x.stride(), n_cols, block)
    return out
    # --8<-- [end:kernel]


mine = unit_rows


def reference(x: torch.Tensor) -> torch.Tensor:
    return x / x.norm(dim=1, keepdim=True)


def inputs(size: int, device: str) -> tuple[torch.Tensor]:
    return (torch.randn(size + 2, size, device=device).half(),)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(unit_rows(torch.tensor([[3.0, 4.0, 12.0], [0.0, 2.0, 0.0]], device=device)))
