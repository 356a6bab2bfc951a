"""An addition and the LayerNorm of its result, in one kernel for each pass."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from snippets.kernels.device import sm_count
from snippets.kernels.norms.arguments import check_rows, check_saved
from snippets.kernels.norms.backward_fused import load_saved
from snippets.kernels.norms.partial_sums import sum_partials

TILE = 4096  # the elements that a program takes at once, and so the longest row


# --8<-- [start:forward]
@triton.jit
def add_norm_kernel(
    x_ptr, update_ptr, weight_ptr, bias_ptr, total_ptr, out_ptr, mean_ptr, rstd_ptr,
    n_rows, eps, N_COLS: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    cols = tl.arange(0, BLOCK)[None, :]
    is_row, in_row = rows < n_rows, cols < N_COLS
    offsets, in_bounds = rows * N_COLS + cols, is_row & in_row
    x = tl.load(x_ptr + offsets, mask=in_bounds, other=0.0).to(tl.float32)
    x += tl.load(update_ptr + offsets, mask=in_bounds, other=0.0)
    # Normalise the sum as it is stored: the backward pass will have only that.
    total = x.to(total_ptr.dtype.element_ty)
    tl.store(total_ptr + offsets, total, mask=in_bounds)

    x = total.to(tl.float32)
    mean = tl.sum(x, 1, keep_dims=True) / N_COLS
    x = tl.where(in_row, x - mean, 0.0)
    rstd = tl.rsqrt(tl.sum(x * x, 1, keep_dims=True) / N_COLS + eps)
    weight = tl.load(weight_ptr + cols, mask=in_row, other=0.0)
    bias = tl.load(bias_ptr + cols, mask=in_row, other=0.0)
    tl.store(out_ptr + offsets, x * rstd * weight + bias, mask=in_bounds)
    tl.store(mean_ptr + rows, mean, mask=is_row)
    tl.store(rstd_ptr + rows, rstd, mask=is_row)
    # --8<-- [end:forward]


@triton.jit
def add_norm_backward_kernel(
    d_total_ptr, d_out_ptr, total_ptr, weight_ptr, mean_ptr, rstd_ptr, dx_ptr, sums_ptr,
    n_rows, N_COLS: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
    STAGES: tl.constexpr,
):  # fmt: skip
    program = tl.program_id(0).to(tl.int64)
    cols = tl.arange(0, BLOCK)[None, :]
    in_row = cols < N_COLS
    weight = tl.load(weight_ptr + cols, mask=in_row, other=0.0)
    dw = tl.zeros([ROWS, BLOCK], tl.float32)
    db = tl.zeros([ROWS, BLOCK], tl.float32)

    step = tl.num_programs(0) * ROWS
    for first in tl.range(program * ROWS, n_rows, step, num_stages=STAGES):
        rows = first + tl.arange(0, ROWS)[:, None].to(tl.int64)
        is_row, offsets = rows < n_rows, rows * N_COLS + cols
        grad, x_hat, rstd = load_saved(
            d_out_ptr, total_ptr, mean_ptr, rstd_ptr, rows, offsets, is_row, in_row
        )
        g = grad * weight
        along, level = tl.sum(g * x_hat, 1), tl.sum(g, 1)
        dx = (g - (x_hat * along[:, None] + level[:, None]) / N_COLS) * rstd
        if d_total_ptr is not None:  # the sum was used twice, so it has two gradients
            dx += tl.load(d_total_ptr + offsets, mask=in_row & is_row, other=0.0)
        tl.store(dx_ptr + offsets, dx, mask=in_row & is_row)
        dw += grad * x_hat
        db += grad

    own = sums_ptr + program * 2 * N_COLS + cols  # dw, and then db, in one row
    tl.store(own, tl.sum(dw, 0, keep_dims=True), mask=in_row)
    tl.store(own + N_COLS, tl.sum(db, 0, keep_dims=True), mask=in_row)


def _tile(n_cols: int) -> dict[str, int]:
    block = max(triton.next_power_of_2(n_cols), 16)
    return {"N_COLS": n_cols, "ROWS": TILE // block, "BLOCK": block}


def add_norm(
    x: Tensor, update: Tensor, weight: Tensor, bias: Tensor, eps: float
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """x + update, its LayerNorm, and each row's mean and rstd: contiguous matrices."""
    check_rows(x, weight, bias, widest=TILE)
    if update.shape != x.shape or not update.is_contiguous():
        raise ValueError("update must be contiguous, with the shape of x")
    (n_rows, n_cols), dtype = x.shape, torch.result_type(x, update)
    total, out = (torch.empty_like(x, dtype=dtype) for _ in range(2))
    mean, rstd = (x.new_empty(n_rows, dtype=torch.float32) for _ in range(2))
    tile = _tile(n_cols)
    add_norm_kernel[(triton.cdiv(n_rows, tile["ROWS"]),)](
        x, update, weight, bias, total, out, mean, rstd, n_rows, eps, **tile
    )
    return total, out, mean, rstd


def add_norm_backward(
    d_total: Tensor | None, d_out: Tensor,
    total: Tensor, weight: Tensor, mean: Tensor, rstd: Tensor,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The gradient that x and update share, and those of weight and bias end to end."""
    check_rows(total, weight, widest=TILE)
    for grad in [d_out] if d_total is None else [d_out, d_total]:
        check_saved(grad, total, mean, rstd)
    n_rows, n_cols = total.shape
    tile = _tile(n_cols)
    programs = min(2 * sm_count(total.device), triton.cdiv(n_rows, tile["ROWS"]))
    dx = torch.empty_like(total)
    sums = total.new_empty(programs, 2 * n_cols, dtype=torch.float32)
    # Each stage past the first keeps three tiles in shared memory.
    add_norm_backward_kernel[(programs,)](
        d_total, d_out, total, weight, mean, rstd, dx, sums, n_rows, **tile,
        STAGES=3 if total.element_size() == 2 else 2,
    )  # fmt: skip
    both = sum_partials(sums, weight.dtype)
    assert both is not None
    return dx, both


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, update = torch.randn(2, 5, 24, device=device)
    weight, bias = torch.randn(2, 24, device=device)
    _, out, _, _ = add_norm(x, update, weight, bias, 1e-5)
    expected = torch.nn.functional.layer_norm(x + update, [24], weight, bias)
    torch.testing.assert_close(out, expected)
    print("the same as an addition and then a LayerNorm")
