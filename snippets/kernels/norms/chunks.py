"""LayerNorm or RMSNorm of rows held as a tuple of chunks, so that little is padding."""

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
from snippets.kernels.norms.row_tiles import scale_and_shift


# --8<-- [start:chunks]
@triton.jit
def cut_into_chunks(N_COLS: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    """The columns of each chunk. With the shape of x, a weight gets its layout too."""
    chunks = ()
    for start in tl.static_range(0, N_COLS, BLOCK):
        cols = start + tl.arange(0, BLOCK)[None, :]
        chunks += (tl.broadcast_to(cols, (ROWS, BLOCK)),)
    return chunks


@triton.jit
def sum_rows(chunks):
    """Each thread first adds what it holds, so threads exchange only once a row."""
    total = chunks[0]
    for i in tl.static_range(1, len(chunks)):
        total += chunks[i]
    return tl.sum(total, 1, keep_dims=True)
    # --8<-- [end:chunks]


@triton.jit
def distances(xs, mean, chunks, N_COLS: tl.constexpr):
    """x - mean, and 0 in the padding."""
    centred = ()
    for i in tl.static_range(len(xs)):
        centred += (tl.where(chunks[i] < N_COLS, xs[i] - mean, 0.0),)
    return centred


@triton.jit
def norm_chunks_kernel(
    x_ptr, weight_ptr, bias_ptr, out_ptr, mean_ptr, rstd_ptr, n_rows, eps,
    N_COLS: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    x_ptr, out_ptr = x_ptr + rows * N_COLS, out_ptr + rows * N_COLS
    is_row, chunks = rows < n_rows, cut_into_chunks(N_COLS, ROWS, BLOCK)
    xs = ()
    for i in tl.static_range(len(chunks)):
        x = tl.load(x_ptr + chunks[i], is_row & (chunks[i] < N_COLS), 0.0)
        xs += (x.to(tl.float32),)

    if mean_ptr is not None:
        mean = tl.div_rn(sum_rows(xs), N_COLS * 1.0)
        if x_ptr.dtype.element_ty == tl.float32:  # take back the sum's rounding error
            mean += sum_rows(distances(xs, mean, chunks, N_COLS)) / N_COLS
        tl.store(mean_ptr + rows, mean, mask=is_row)
        xs = distances(xs, mean, chunks, N_COLS)
    squares = ()
    for i in tl.static_range(len(xs)):
        squares += (xs[i] * xs[i],)
    rstd = tl.rsqrt(sum_rows(squares) / N_COLS + eps)
    tl.store(rstd_ptr + rows, rstd, mask=is_row)

    for i in tl.static_range(len(chunks)):
        cols, in_row = chunks[i], chunks[i] < N_COLS
        out = scale_and_shift(xs[i] * rstd, weight_ptr, bias_ptr, cols, in_row)
        tl.store(out_ptr + cols, out, mask=is_row & in_row)


def norm_chunks(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, centre: bool,
    rows: int = 4, block: int = 256, num_warps: int = 4,
) -> Normalised:  # fmt: skip
    """LayerNorm if `centre`, else RMSNorm, of contiguous rows that fit an SM."""
    check_rows(x, weight, bias, widest=WIDEST_BLOCK)
    n_rows, n_cols = x.shape
    out, mean, rstd = empty_normalised(x, centre)
    norm_chunks_kernel[(triton.cdiv(n_rows, rows),)](
        x, weight, bias, out, mean, rstd, n_rows, eps,
        N_COLS=n_cols, ROWS=rows, BLOCK=block, num_warps=num_warps,
    )  # fmt: skip
    return out, mean, rstd


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(1536.0, device=device).view(2, 768)
    out, mean, _ = norm_chunks(x, None, None, 1e-5, centre=True)
    print(mean)
    torch.testing.assert_close(out, torch.nn.functional.layer_norm(x, [768]))
