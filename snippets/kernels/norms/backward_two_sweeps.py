"""The gradients of a norm for rows of any length: along the rows, then down them."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from snippets.kernels.norms.arguments import Gradients, check_rows, check_saved
from snippets.kernels.norms.backward_fused import load_saved, load_weight
from snippets.kernels.norms.partial_sums import empty_partials, sum_partials


@triton.jit
def row_sums_kernel(
    grad_ptr, x_ptr, weight_ptr, mean_ptr, rstd_ptr, sums_ptr, n_rows, n_cols,
    BLOCK: tl.constexpr,
):  # fmt: skip
    """One block's share of its row's sums of g * x_hat and of g."""
    program = tl.program_id(0).to(tl.int64)
    n_blocks = tl.cdiv(n_cols, BLOCK)
    row, block = program // n_blocks, program % n_blocks
    cols = block * BLOCK + tl.arange(0, BLOCK)
    in_row, offsets = cols < n_cols, row * n_cols + cols
    grad, x_hat, _ = load_saved(
        grad_ptr, x_ptr, mean_ptr, rstd_ptr, row, offsets, True, in_row
    )
    g = grad * load_weight(weight_ptr, cols, in_row)
    sums_ptr += (block * n_rows + row) * 2
    tl.store(sums_ptr, tl.sum(g * x_hat))
    tl.store(sums_ptr + 1, tl.sum(g))


@triton.jit
def backward_strips_kernel(
    grad_ptr, x_ptr, weight_ptr, mean_ptr, rstd_ptr, sums_ptr, dx_ptr, dw_ptr, db_ptr,
    n_rows, n_cols, BLOCK: tl.constexpr,
):  # fmt: skip
    """Walk down a strip of columns, which needs no more of a row than its sums."""
    cols = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    part = tl.program_id(1).to(tl.int64)
    in_row = cols < n_cols
    weight = load_weight(weight_ptr, cols, in_row)
    dw, db = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK], tl.float32)
    for index in range(part, n_rows, tl.num_programs(1)):
        row = n_rows - 1 - tl.cast(index, tl.int64)  # the last rows are still in L2
        offsets = row * n_cols + cols
        grad, x_hat, rstd = load_saved(
            grad_ptr, x_ptr, mean_ptr, rstd_ptr, row, offsets, True, in_row
        )
        dx = grad * weight - x_hat * (tl.load(sums_ptr + 2 * row) / n_cols)
        if mean_ptr is not None:
            dx -= tl.load(sums_ptr + 2 * row + 1) / n_cols
        tl.store(dx_ptr + offsets, dx * rstd, mask=in_row)
        dw, db = dw + grad * x_hat, db + grad
    if dw_ptr is not None:
        tl.store(dw_ptr + part * n_cols + cols, dw, mask=in_row)
    if db_ptr is not None:
        tl.store(db_ptr + part * n_cols + cols, db, mask=in_row)


def backward_two_sweeps(
    grad: Tensor, x: Tensor, weight: Tensor | None, mean: Tensor | None, rstd: Tensor,
    dw_dtype: torch.dtype | None, db_dtype: torch.dtype | None,
    programs: int = 4096, block: int = 1024, num_warps: int = 4,
) -> Gradients:  # fmt: skip
    """Gradients of contiguous rows of any length; a dtype of None skips one."""
    check_rows(x, weight)
    check_saved(grad, x, mean, rstd)
    n_rows, n_cols = x.shape
    n_blocks = triton.cdiv(n_cols, block)
    saved = (grad, x, weight, mean, rstd)
    shares = x.new_empty(n_blocks, 2 * n_rows, dtype=torch.float32)
    row_sums_kernel[(n_rows * n_blocks,)](
        *saved, shares, n_rows, n_cols, BLOCK=block, num_warps=num_warps
    )
    sums = sum_partials(shares, torch.float32)

    n_parts = min(triton.cdiv(programs, n_blocks), n_rows)
    dx = torch.empty_like(x)
    dw, db = (empty_partials(x, n_parts, dtype) for dtype in (dw_dtype, db_dtype))
    backward_strips_kernel[(n_blocks, n_parts)](
        *saved, sums, dx, dw, db, n_rows, n_cols, BLOCK=block, num_warps=num_warps
    )
    return dx, sum_partials(dw, dw_dtype), sum_partials(db, db_dtype)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.tensor([[1.0, 2.0, 4.0], [3.0, 0.0, 1.0]], device=device)
    grad, rstd = x.flip(0), x.square().mean(1).rsqrt()
    dx, dw, _ = backward_two_sweeps(grad, x, None, None, rstd, x.dtype, None)
    print(dw)
    out = torch.nn.functional.rms_norm(x.requires_grad_(), [3], eps=0.0)
    torch.testing.assert_close(dx, torch.autograd.grad(out, x, grad)[0])
