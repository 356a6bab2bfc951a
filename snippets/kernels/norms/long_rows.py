"""LayerNorm or RMSNorm of rows of any length: one loop to measure, one to write."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from snippets.kernels.norms.arguments import Normalised, check_rows, empty_normalised
from snippets.kernels.norms.row_tiles import scale_and_shift


# --8<-- [start:moments]
@triton.jit
def running_moments(x_ptr, n, CENTRE: tl.constexpr, BLOCK: tl.constexpr):
    """The mean of n values, and the sum of their squared distances from it."""
    lanes = tl.arange(0, BLOCK)
    means = tl.zeros([BLOCK], tl.float32)  # each lane follows its own values
    squares = tl.zeros([BLOCK], tl.float32)
    for step in range(tl.cdiv(n, BLOCK)):
        cols = step * BLOCK + lanes
        x = tl.load(x_ptr + cols, cols < n, 0.0, eviction_policy="evict_last")
        delta = tl.where(cols < n, x - means, 0.0)
        if CENTRE:
            means += delta * (1.0 / (step + 1))
        squares += delta * (x - means)  # distance from the old mean, and the new
    counts = n // BLOCK + (lanes < n % BLOCK)
    return merge_moments(counts.to(tl.float32), means, squares, n)


@triton.jit
def merge_moments(counts, means, squares, n):
    """The same two figures for n values, from those of groups of them."""
    mean = tl.sum(counts * means) / n
    mean += tl.sum(counts * (means - mean)) / n  # take back the sum's rounding error
    return mean, tl.sum(squares + counts * (means - mean) * (means - mean))
    # --8<-- [end:moments]


@triton.jit
def write_normalised(
    x_ptr, weight_ptr, bias_ptr, out_ptr, start, n, mean, rstd, BLOCK: tl.constexpr
):
    """Write n columns from `start`, backwards: the last ones read are still in L2."""
    n_steps = tl.cdiv(n, BLOCK)
    for step in range(n_steps):
        lanes = (n_steps - 1 - step) * BLOCK + tl.arange(0, BLOCK)
        cols, in_row = start + lanes, lanes < n
        x = tl.load(x_ptr + cols, mask=in_row, eviction_policy="evict_first")
        out = scale_and_shift((x - mean) * rstd, weight_ptr, bias_ptr, cols, in_row)
        tl.store(out_ptr + cols, out, mask=in_row, eviction_policy="evict_first")


@triton.jit
def norm_long_kernel(
    x_ptr, weight_ptr, bias_ptr, out_ptr, mean_ptr, rstd_ptr, n_cols, eps,
    BLOCK: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64)
    x_ptr, out_ptr = x_ptr + row * n_cols, out_ptr + row * n_cols
    mean, squares = running_moments(x_ptr, n_cols, mean_ptr is not None, BLOCK)
    rstd = tl.rsqrt(squares / n_cols + eps)
    if mean_ptr is not None:
        tl.store(mean_ptr + row, mean)
    tl.store(rstd_ptr + row, rstd)
    write_normalised(x_ptr, weight_ptr, bias_ptr, out_ptr, 0, n_cols, mean, rstd, BLOCK)


def norm_long(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, centre: bool,
    block: int | None = None, num_warps: int | None = None,
) -> Normalised:  # fmt: skip
    """LayerNorm if `centre`, else RMSNorm, of contiguous rows up to 2**30 long."""
    check_rows(x, weight, bias, widest=2**30)
    block = block or min(triton.next_power_of_2(x.shape[1]), 8192)
    num_warps = num_warps or min(max(block // 512, 1), 16)
    out, mean, rstd = empty_normalised(x, centre)
    norm_long_kernel[(len(x),)](
        x, weight, bias, out, mean, rstd, x.shape[1], eps,
        BLOCK=block, num_warps=num_warps,
    )  # fmt: skip
    return out, mean, rstd


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(10.0, device=device).view(1, 10)
    out, mean, _ = norm_long(x, None, None, 1e-5, centre=True, block=4, num_warps=1)
    print(mean)
    torch.testing.assert_close(out, torch.nn.functional.layer_norm(x, [10]))
