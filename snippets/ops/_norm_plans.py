"""Which norm kernel takes a contiguous matrix, and with what configuration."""

import torch
import triton
from torch import Tensor

from snippets import runtime
from snippets.kernels.device import MOST_WARPS, sm_count
from snippets.kernels.norms.arguments import WIDEST_BLOCK, Gradients, Normalised
from snippets.kernels.norms.backward_fused import backward_fused
from snippets.kernels.norms.backward_ragged import backward_ragged
from snippets.kernels.norms.backward_two_sweeps import backward_two_sweeps
from snippets.kernels.norms.long_rows import norm_long
from snippets.kernels.norms.ragged_rows import middle_block, norm_ragged
from snippets.kernels.norms.row_tiles import norm_tiles
from snippets.kernels.norms.split_rows import norm_split

# The elements that a program takes at once, unless one row has more.
TILE = 16384 if runtime.INTERPRETED else 4096
WIDEST_FUSED_BACKWARD = 8192


def _is_ragged(n_cols: int) -> bool:
    """Whether rows start off the 16-byte grid, and are long enough to cut."""
    return n_cols % 4 != 0 and 64 < n_cols <= WIDEST_FUSED_BACKWARD


def _tile(block: int, elements: int = TILE) -> tuple[int, int]:
    """The rows and warps of a program: 32 elements a thread, where that is possible."""
    rows = max(elements // block, 1)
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
    if not _is_ragged(n_cols):
        return norm_tiles(*arguments, *_tile(block))
    if centre and n_cols <= 1024:  # cutting a short row costs more than it saves
        elements = TILE // 4 if block <= 256 else TILE
        return norm_tiles(*arguments, *_tile(block, elements))
    rows, num_warps = _tile(middle_block(n_cols), TILE // 2)
    programs = sm_count(x.device) * 32 // num_warps
    if centre and num_warps >= 4:  # LayerNorm's warps wait for each other twice
        num_warps //= 2
    return norm_ragged(*arguments, programs, rows, num_warps)


def backward(
    grad: Tensor, x: Tensor, weight: Tensor | None, mean: Tensor | None, rstd: Tensor,
    dw_dtype: torch.dtype | None, db_dtype: torch.dtype | None,
) -> Gradients:  # fmt: skip
    """One sweep where a row and its sums fit the registers, and otherwise two."""
    arguments = (grad, x, weight, mean, rstd, dw_dtype, db_dtype)
    n_cols, sms = x.size(1), sm_count(x.device)
    # RMSNorm keeps one sum a column where LayerNorm keeps two.
    if n_cols > WIDEST_FUSED_BACKWARD * (2 if mean is None else 1):
        return backward_two_sweeps(*arguments, programs=32 * sms, block=TILE // 4)
    if _is_ragged(n_cols):
        launch, block, elements = backward_ragged, middle_block(n_cols), TILE // 2
    else:
        launch, block, elements = backward_fused, triton.next_power_of_2(n_cols), TILE
    rows, num_warps = _tile(block, elements)
    # Each stage past the first keeps a tile of x and one of grad in shared memory.
    tile_bytes = rows * block * x.element_size()
    stages = 3 if tile_bytes <= 16384 else 2 if block <= 8192 else 1
    programs = sms * max(8 // num_warps, 1)
    if launch is backward_fused and mean is not None and block == 128:
        num_warps = 8  # 4 measured little more than half as fast, at this block alone
    return launch(*arguments, programs, rows, num_warps, stages)
