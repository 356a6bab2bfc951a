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
from snippets.kernels.norms.backward_ragged import backward_ragged
from snippets.kernels.norms.backward_two_sweeps import backward_two_sweeps
from snippets.kernels.norms.chunks import norm_chunks
from snippets.kernels.norms.long_rows import norm_long
from snippets.kernels.norms.ragged_rows import middle_block, norm_ragged
from snippets.kernels.norms.row_tiles import norm_tiles
from snippets.kernels.norms.split_rows import norm_split
from snippets.ops import _sum_plans

# The elements that a program takes at once, unless one row has more.
TILE = 16384 if runtime.INTERPRETED else 4096
# What the registers hold: a padded block, then a row with two sums a column, or one.
WIDEST_FUSED_BACKWARD, WIDEST_WITH_TWO_SUMS, WIDEST_ONE_SWEEP = 8192, 12288, 16384


def _chunks(n_cols: int) -> tuple[int, int, int]:
    """The rows, block and warps of a program that holds its rows in chunks."""
    if runtime.INTERPRETED:  # it pays for each step, and hardly for each element
        block = triton.next_power_of_2(n_cols) // 2
        return max(TILE // block, 1), block, 4
    packet = math.gcd(n_cols, 8)
    if packet == 8:  # 40 elements a thread, or more if that lets programs share an SM
        most = 128 if n_cols <= 12288 else 256
        threads = min(max(triton.next_power_of_2(triton.cdiv(n_cols, 40)), 4), most)
    else:
        threads = min(max(triton.next_power_of_2(triton.cdiv(n_cols, 20)), 32), 512)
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
    block, is_aligned = triton.next_power_of_2(n_cols), n_cols % 8 == 0
    if n_cols % 4 and 5120 < n_cols <= WIDEST_FUSED_BACKWARD:
        num_warps = 4 if centre else 8  # LayerNorm's warps wait for each other twice
        return norm_ragged(*arguments, 4 * sm_count(x.device), 1, num_warps)
    is_padded = is_aligned and 8 * n_cols <= 7 * block and 64 < n_cols <= 20480
    if is_padded or (not is_aligned and 128 < n_cols <= 16384):
        return norm_chunks(*arguments, *_chunks(n_cols))
    if 16384 < n_cols <= 26624:  # too much of the widest block would be padding
        return norm_long(*arguments, block=4096, num_warps=8)
    if centre and is_aligned and n_cols > 16384:
        return norm_chunks(*arguments, 1, 8192, MOST_WARPS)
    return norm_tiles(*arguments, *_tile(block))


def backward(
    grad: Tensor, x: Tensor, weight: Tensor | None, mean: Tensor | None, rstd: Tensor,
    dw_dtype: torch.dtype | None, db_dtype: torch.dtype | None,
) -> Gradients:  # fmt: skip
    """One sweep where a row and its sums fit the registers, and otherwise two."""
    arguments = (grad, x, weight, mean, rstd, dw_dtype, db_dtype)
    n_cols, sms = x.size(1), sm_count(x.device)
    widest = WIDEST_ONE_SWEEP if n_cols % 8 == 0 or mean is None else 10240
    if n_cols > widest:
        programs, block = (32 * sms, TILE // 4) if n_cols % 16 else (4 * sms, TILE // 2)
        return backward_two_sweeps(*arguments, programs=programs, block=block)
    if n_cols > WIDEST_WITH_TWO_SUMS and dw_dtype and db_dtype:
        # The bias's gradient needs only `grad`, so leaving it out costs one trip.
        db = grad.new_empty(n_cols, dtype=db_dtype)
        _sum_plans.reduce(grad.T, db)
        return *backward(*arguments[:-1], None)[:2], db
    if n_cols > WIDEST_FUSED_BACKWARD:
        block = TILE // 2 if runtime.INTERPRETED else 256 * math.gcd(n_cols, 8)
        return backward_chunks(*arguments, sms, 1, block, num_warps=8)
    if n_cols % 4 and 64 < n_cols <= 2560:
        rows, block, num_warps = _chunks(n_cols)
        programs = sms * 16 // num_warps
        return backward_chunks(*arguments, programs, rows, block, num_warps)
    if n_cols % 4 and n_cols > 2560:
        launch, block = backward_ragged, middle_block(n_cols)
    else:
        launch, block = backward_fused, triton.next_power_of_2(n_cols)
    rows, num_warps = _tile(block)
    # Each stage past the first keeps a tile of x and one of grad in shared memory.
    stages = 3 if rows * block * x.element_size() <= 16384 else 2
    programs = sms * max(8 // num_warps, 1)
    if mean is not None and block == 128:
        num_warps = 8  # 4 measured little more than half as fast, at this block alone
    return launch(*arguments, programs, rows, num_warps, stages)
