"""The gradients of a norm in one sweep, with each row held as a tuple of chunks."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from snippets.kernels.norms.arguments import (
    WIDEST_BLOCK,
    Gradients,
    check_rows,
    check_saved,
)
from snippets.kernels.norms.backward_fused import load_weight
from snippets.kernels.norms.chunks import cut_into_chunks, sum_rows
from snippets.kernels.norms.partial_sums import empty_partials, sum_partials


@triton.jit
def store_column_sums(own_ptr, sums, N_COLS: tl.constexpr, BLOCK: tl.constexpr):
    for i in tl.static_range(len(sums)):
        cols = i * BLOCK + tl.arange(0, BLOCK)
        tl.store(own_ptr + cols, tl.sum(sums[i], 0), mask=cols < N_COLS)


@triton.jit
def backward_chunks_kernel(
    grad_ptr, x_ptr, weight_ptr, mean_ptr, rstd_ptr, dx_ptr, dw_ptr, db_ptr, n_rows,
    N_COLS: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    program = tl.program_id(0).to(tl.int64)
    chunks = cut_into_chunks(N_COLS, ROWS, BLOCK)
    weights = ()
    for i in tl.static_range(len(chunks)):
        weights += (load_weight(weight_ptr, chunks[i], chunks[i] < N_COLS),)
    dw = ()
    for _ in tl.static_range(len(chunks)):
        dw += (tl.zeros((ROWS, BLOCK), tl.float32),)
    db = dw

    for first in range(program * ROWS, n_rows, tl.num_programs(0) * ROWS):
        rows = first + tl.arange(0, ROWS)[:, None].to(tl.int64)
        is_row, start = rows < n_rows, rows * N_COLS
        rstd = tl.load(rstd_ptr + rows, is_row, 0.0)
        mean = 0.0 if mean_ptr is None else tl.load(mean_ptr + rows, is_row, 0.0)
        gs, x_hats, products, new_dw, new_db = (), (), (), (), ()
        for i in tl.static_range(len(chunks)):
            at, inside = start + chunks[i], is_row & (chunks[i] < N_COLS)
            grad = tl.load(grad_ptr + at, inside, 0.0).to(tl.float32)
            x_hat = (tl.load(x_ptr + at, inside, 0.0).to(tl.float32) - mean) * rstd
            gs += (grad * weights[i],)
            x_hats += (x_hat,)
            products += (gs[i] * x_hat,)
            new_dw += (dw[i] + grad * x_hat,)
            new_db += (db[i] + grad,)
        dw, db = new_dw, new_db

        along = sum_rows(products) / N_COLS
        g_mean = 0.0 if mean_ptr is None else sum_rows(gs) / N_COLS
        for i in tl.static_range(len(chunks)):
            dx = (gs[i] - x_hats[i] * along - g_mean) * rstd
            tl.store(dx_ptr + start + chunks[i], dx, is_row & (chunks[i] < N_COLS))

    if dw_ptr is not None:
        store_column_sums(dw_ptr + program * N_COLS, dw, N_COLS, BLOCK)
    if db_ptr is not None:
        store_column_sums(db_ptr + program * N_COLS, db, N_COLS, BLOCK)


def backward_chunks(
    grad: Tensor, x: Tensor, weight: Tensor | None, mean: Tensor | None, rstd: Tensor,
    dw_dtype: torch.dtype | None, db_dtype: torch.dtype | None,
    programs: int = 528, rows: int = 1, block: int = 128, num_warps: int = 4,
) -> Gradients:  # fmt: skip
    """Gradients of contiguous rows that fit the registers; a None dtype skips one."""
    check_rows(x, weight, widest=WIDEST_BLOCK)
    check_saved(grad, x, mean, rstd)
    n_rows, n_cols = x.shape
    programs = min(programs, triton.cdiv(n_rows, rows))
    dx = torch.empty_like(x)
    dw, db = (empty_partials(x, programs, dtype) for dtype in (dw_dtype, db_dtype))
    backward_chunks_kernel[(programs,)](
        grad, x, weight, mean, rstd, dx, dw, db, n_rows,
        N_COLS=n_cols, ROWS=rows, BLOCK=block, num_warps=num_warps,
    )  # fmt: skip
    return dx, sum_partials(dw, dw_dtype), sum_partials(db, db_dtype)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, grad = torch.randn(2, 5, 300, device=device)
    rstd = x.square().mean(1).rsqrt()
    dx, dw, _ = backward_chunks(grad, x, None, None, rstd, x.dtype, None)
    print(dw)
    out = torch.nn.functional.rms_norm(x.requires_grad_(), [300], eps=0.0)
    torch.testing.assert_close(dx, torch.autograd.grad(out, x, grad)[0])
