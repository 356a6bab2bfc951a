"""The gradients of a norm in one sweep: a few programs, each with sums of its own."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from snippets.kernels.device import sm_count
from snippets.kernels.norms.arguments import (
    WIDEST_BLOCK,
    Gradients,
    check_rows,
    check_saved,
)
from snippets.kernels.norms.partial_sums import empty_partials, sum_partials


# --8<-- [start:load]
@triton.jit
def load_saved(grad_ptr, x_ptr, mean_ptr, rstd_ptr, rows, offsets, is_row, in_row):
    """A tile of the incoming gradient, x_hat rebuilt from x, and each row's rstd."""
    grad = tl.load(grad_ptr + offsets, mask=in_row & is_row, other=0.0)
    x = tl.load(x_ptr + offsets, mask=in_row & is_row, other=0.0)
    rstd = tl.load(rstd_ptr + rows, mask=is_row, other=0.0)
    if mean_ptr is not None:
        x -= tl.load(mean_ptr + rows, mask=is_row, other=0.0)
    return grad.to(tl.float32), x * rstd, rstd


@triton.jit
def load_weight(weight_ptr, cols, in_row):
    weight = 1.0
    if weight_ptr is not None:
        weight = tl.load(weight_ptr + cols, mask=in_row, other=0.0)
    return weight
    # --8<-- [end:load]


# --8<-- [start:kernel]
@triton.jit
def backward_fused_kernel(
    grad_ptr, x_ptr, weight_ptr, mean_ptr, rstd_ptr, dx_ptr, dw_ptr, db_ptr, n_rows,
    N_COLS: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr, STAGES: tl.constexpr,
):  # fmt: skip
    program = tl.program_id(0).to(tl.int64)
    cols = tl.arange(0, BLOCK)[None, :]
    in_row = cols < N_COLS
    weight = load_weight(weight_ptr, cols, in_row)
    dw = tl.zeros([ROWS, BLOCK], tl.float32)  # these stay in registers
    db = tl.zeros([ROWS, BLOCK], tl.float32)

    step = tl.num_programs(0) * ROWS  # the programs take tiles in turn
    for first in tl.range(program * ROWS, n_rows, step, num_stages=STAGES):
        rows = first + tl.arange(0, ROWS)[:, None].to(tl.int64)
        is_row, offsets = rows < n_rows, rows * N_COLS + cols
        grad, x_hat, rstd = load_saved(
            grad_ptr, x_ptr, mean_ptr, rstd_ptr, rows, offsets, is_row, in_row
        )
        g = grad * weight
        dx = g - x_hat * (tl.sum(g * x_hat, 1, keep_dims=True) / N_COLS)
        if mean_ptr is not None:
            dx -= tl.sum(g, 1, keep_dims=True) / N_COLS
        tl.store(dx_ptr + offsets, dx * rstd, mask=in_row & is_row)
        dw += grad * x_hat
        db += grad

    own = program * N_COLS + cols  # a row that no other program writes
    if dw_ptr is not None:
        tl.store(dw_ptr + own, tl.sum(dw, 0, keep_dims=True), mask=in_row)
    if db_ptr is not None:
        tl.store(db_ptr + own, tl.sum(db, 0, keep_dims=True), mask=in_row)
    # --8<-- [end:kernel]


def backward_fused(
    grad: Tensor, x: Tensor, weight: Tensor | None, mean: Tensor | None, rstd: Tensor,
    dw_dtype: torch.dtype | None, db_dtype: torch.dtype | None,
    programs: int | None = None, rows: int | None = None,
    num_warps: int | None = None, stages: int | None = None,
) -> Gradients:  # fmt: skip
    """Gradients of contiguous rows that fit one block; a dtype of None skips one."""
    check_rows(x, weight, widest=WIDEST_BLOCK)
    check_saved(grad, x, mean, rstd)
    n_rows, n_cols = x.shape
    block = triton.next_power_of_2(n_cols)
    rows = rows or (2 if block <= 1024 else 1)
    num_warps = num_warps or (4 if block <= 1024 else 8)
    # Each stage past the first keeps a tile of x and one of grad in shared memory.
    stages = stages or (3 if rows * block * x.element_size() <= 16384 else 1)
    programs = programs or sm_count(x.device) * 16 // num_warps  # 16 warps an SM
    programs = min(programs, triton.cdiv(n_rows, rows))
    dx = torch.empty_like(x)
    dw, db = (empty_partials(x, programs, dtype) for dtype in (dw_dtype, db_dtype))
    backward_fused_kernel[(programs,)](
        grad, x, weight, mean, rstd, dx, dw, db, n_rows, N_COLS=n_cols, ROWS=rows,
        BLOCK=block, STAGES=stages, num_warps=num_warps,
    )  # fmt: skip
    return dx, sum_partials(dw, dw_dtype), sum_partials(db, db_dtype)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.tensor([[1.0, 2.0, 4.0], [3.0, 0.0, 1.0]], device=device)
    grad, rstd = x.flip(0), x.square().mean(1).rsqrt()
    dx, dw, _ = backward_fused(grad, x, None, None, rstd, x.dtype, None)
    print(dw)
    out = torch.nn.functional.rms_norm(x.requires_grad_(), [3], eps=0.0)
    torch.testing.assert_close(dx, torch.autograd.grad(out, x, grad)[0])
