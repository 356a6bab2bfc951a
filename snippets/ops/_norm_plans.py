"""Which norm kernel takes a contiguous matrix, and with what configuration."""

import math

import torch
import triton
from torch import Tensor

from snippets import runtime
from snippets.kernels.device import MOST_WARPS, sm_count
from snippets.kernels.norms.arguments import WIDEST_BLOCK, Gradients, Normalised
from snippets.kernels.norms.backward_chunks import backward_chunks
from snippets.kernels.norms.backward_fused import backward_fused
from snippets.kernels.norms.backward_two_sweeps import backward_two_sweeps
from snippets.kernels.norms.chunks import norm_chunks
from snippets.kernels.norms.long_rows import norm_long
from snippets.kernels.norms.row_tiles import norm_tiles
from snippets.kernels.norms.split_rows import norm_split
from snippets.ops import _sum_plans

# The elements that a program takes at once, unless one row has more.
TILE = 16384 if runtime.INTERPRETED else 4096
# What the registers hold: a padded block, then a row with two sums a column, or one.
WIDEST_FUSED_BACKWARD, WIDEST_WITH_TWO_SUMS, WIDEST_ONE_SWEEP = 8192, 12288, 16384


def _chunks(n_cols: int, most: int) -> tuple[int, int, int]:
    """The rows, block and warps that give a thread up to `most` elements of a row."""
    if runtime.INTERPRETED:  # it pays for each step, and hardly for each element
        block = triton.next_power_of_2(n_cols) // 2
        return max(TILE // block, 1), block, 4
    packet = math.gcd(n_cols, 8)
    threads = max(triton.next_power_of_2(triton.cdiv(n_cols, most)), 16 // packet, 4)
    threads = min(threads, 512)
    rows = max(128 // threads, 1)
    return rows, threads * packet, rows * threads // 32


def _tile(block: int) -> tuple[int, int]:
    """The rows and warps of a program: 32 elements a thread, where that is possible."""
    rows = max(TILE // block, 1)
    return rows, min(rows * block // 1024, 16)


def forward(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, centre: bool
) -> Normalised:
    """Hold whole rows in registers where they fit, and loop over longer ones."""
    arguments, (n_rows, n_cols) = (x, weight, bias, eps, centre), x.shape
    if n_cols > WIDEST_BLOCK:
        if n_rows < 2 * sm_count(x.device) or n_cols > 2**20 or n_cols % 16:
            return norm_split(*arguments)
        return norm_long(*arguments, block=16384, num_warps=MOST_WARPS)
    if 16384 < n_cols <= 26624:  # too much of the widest block would be padding
        return norm_long(*arguments, block=4096, num_warps=8)
    block = triton.next_power_of_2(n_cols)
    if n_cols <= 64 or n_cols > 16384 or (n_cols % 8 == 0 and 8 * n_cols > 7 * block):
        return norm_tiles(*arguments, *_tile(block))
    return norm_chunks(*arguments, *_chunks(n_cols, 40))


def backward(
    grad: Tensor, x: Tensor, weight: Tensor | None, mean: Tensor | None, rstd: Tensor,
    dw_dtype: torch.dtype | None, db_dtype: torch.dtype | None,
) -> Gradients:  # fmt: skip
    """One sweep where a row and its sums fit the registers, and otherwise two."""
    arguments = (grad, x, weight, mean, rstd, dw_dtype, db_dtype)
    n_cols, sms = x.size(1), sm_count(x.device)
    if n_cols > (WIDEST_FUSED_BACKWARD if n_cols % 8 else WIDEST_ONE_SWEEP):
        programs, block = (32 * sms, TILE // 4) if n_cols % 16 else (4 * sms, TILE // 2)
        return backward_two_sweeps(*arguments, programs=programs, block=block)
    if n_cols > WIDEST_WITH_TWO_SUMS and dw_dtype and db_dtype:
        # The bias's gradient needs only `grad`, so leaving it out costs one trip.
        db = grad.new_empty(n_cols, dtype=db_dtype)
        _sum_plans.reduce(grad.T, db)
        return *backward(*arguments[:-1], None)[:2], db
    if n_cols > WIDEST_FUSED_BACKWARD:
        return backward_chunks(*arguments, sms, 1, block=2048, num_warps=8)
    if n_cols % 4 and n_cols > 64:
        rows, block, num_warps = _chunks(n_cols, 20)
        return backward_chunks(
            *arguments, sms * 16 // num_warps, rows, block, num_warps
        )
    block = triton.next_power_of_2(n_cols)
    rows, num_warps = _tile(block)
    # Each stage past the first keeps a tile of x and one of grad in shared memory.
    tile_bytes = rows * block * x.element_size()
    stages = 3 if tile_bytes <= 16384 else 2
    programs = sms * max(8 // num_warps, 1)
    if mean is not None and block == 128:
        num_warps = 8  # 4 measured little more than half as fast, at this block alone
    return backward_fused(*arguments, programs, rows, num_warps, stages)
