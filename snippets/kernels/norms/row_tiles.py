"""LayerNorm or RMSNorm of several rows a program, keeping what the gradient needs."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from snippets.kernels.norms.arguments import (
    WIDEST_BLOCK,
    Normalised,
    check_rows,
    empty_normalised,
)


# --8<-- [start:affine]
@triton.jit
def scale_and_shift(x_hat, weight_ptr, bias_ptr, cols, in_row):
    if weight_ptr is not None:  # decided when the kernel is compiled
        x_hat *= tl.load(weight_ptr + cols, mask=in_row, other=0.0)
    if bias_ptr is not None:
        x_hat += tl.load(bias_ptr + cols, mask=in_row, other=0.0)
    return x_hat
    # --8<-- [end:affine]


# --8<-- [start:kernel]
@triton.jit
def norm_tiles_kernel(
    x_ptr, weight_ptr, bias_ptr, out_ptr, mean_ptr, rstd_ptr, n_rows, eps,
    N_COLS: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    cols = tl.arange(0, BLOCK)[None, :]
    is_row, in_row = rows < n_rows, cols < N_COLS
    offsets = rows * N_COLS + cols
    x = tl.load(x_ptr + offsets, mask=is_row & in_row, other=0.0).to(tl.float32)

    if mean_ptr is not None:  # LayerNorm; RMSNorm is the same without this
        mean = tl.div_rn(tl.sum(x, 1, keep_dims=True), N_COLS * 1.0)
        if x_ptr.dtype.element_ty == tl.float32:  # take back the sum's rounding error
            mean += tl.sum(tl.where(in_row, x - mean, 0.0), 1, keep_dims=True) / N_COLS
        tl.store(mean_ptr + rows, mean, mask=is_row)
        x = tl.where(in_row, x - mean, 0.0)
    rstd = tl.rsqrt(tl.sum(x * x, 1, keep_dims=True) / N_COLS + eps)
    tl.store(rstd_ptr + rows, rstd, mask=is_row)

    out = scale_and_shift(x * rstd, weight_ptr, bias_ptr, cols, in_row)
    tl.store(out_ptr + offsets, out, mask=is_row & in_row)
    # --8<-- [end:kernel]


def norm_tiles(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, centre: bool,
    rows: int | None = None, num_warps: int | None = None,
) -> Normalised:  # fmt: skip
    """LayerNorm if `centre`, else RMSNorm, of contiguous rows that fit one block."""
    check_rows(x, weight, bias, widest=WIDEST_BLOCK)
    n_rows, n_cols = x.shape
    block = triton.next_power_of_2(n_cols)
    rows = rows or max(2048 // block, 1)
    num_warps = num_warps or min(max(rows * block // 512, 1), 16)
    out, mean, rstd = empty_normalised(x, centre)
    norm_tiles_kernel[(triton.cdiv(n_rows, rows),)](
        x, weight, bias, out, mean, rstd, n_rows, eps, N_COLS=n_cols,
        ROWS=rows, BLOCK=block, num_warps=num_warps,
    )  # fmt: skip
    return out, mean, rstd


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(9.0, device=device).view(3, 3)
    out, _, _ = norm_tiles(x, None, None, 1e-5, centre=False)
    print(out.cpu())
    torch.testing.assert_close(out, torch.nn.functional.rms_norm(x, [3], eps=1e-5))
