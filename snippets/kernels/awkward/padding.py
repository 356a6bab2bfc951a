"""Copy a matrix into rows of another length, to align them or to undo that."""

import torch
import triton
import triton.language as tl


# --8<-- [start:kernel]
@triton.jit
def resize_rows_kernel(
    x_ptr, out_ptr, n_rows, n_cols, width, stride_row, stride_col,
    ROWS: tl.constexpr, COLS: tl.constexpr,
):  # fmt: skip
    program, across = tl.program_id(0).to(tl.int64), tl.cdiv(width, COLS)
    rows = program // across * ROWS + tl.arange(0, ROWS)[:, None]
    cols = program % across * COLS + tl.arange(0, COLS)[None, :]
    in_x = (rows < n_rows) & (cols < n_cols)
    x = tl.load(x_ptr + rows * stride_row + cols * stride_col, mask=in_x, other=0)
    tl.store(out_ptr + rows * width + cols, x, mask=(rows < n_rows) & (cols < width))
    # --8<-- [end:kernel]


def resize_rows(
    x: torch.Tensor, width: int, out: torch.Tensor | None = None
) -> torch.Tensor:
    """A contiguous copy of any matrix, its rows cut or padded with zeros to `width`."""
    if x.dim() != 2 or width < 0:
        raise ValueError("x must be a matrix, and width must not be negative")
    out = x.new_empty(len(x), width) if out is None else out
    if out.shape != (len(x), width) or not out.is_contiguous():
        raise ValueError(f"out must be contiguous, of shape {[len(x), width]}")
    cols = min(triton.next_power_of_2(max(width, 1)), 512)
    rows = 2048 // cols
    grid = (triton.cdiv(len(x), rows) * triton.cdiv(width, cols),)
    resize_rows_kernel[grid](x, out, *x.shape, width, *x.stride(), rows, cols)
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(1.0, 11.0, device=device).view(2, 5).half()
    print(resize_rows(x, 8).tolist())
    assert torch.equal(resize_rows(resize_rows(x, 8), 5), x)
