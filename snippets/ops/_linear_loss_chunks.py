"""The two walks of `ops.linear_cross_entropy` over logits that never exist at once.

By tokens, a chunk has whole rows, so it gives their losses, and may give gradients. By
classes, it has whole columns, so it gives finished rows of the weight's gradient.
"""

from collections.abc import Iterator

import torch
import triton
from torch import Tensor
from triton.language.target_info import current_target

from snippets import runtime
from snippets.kernels.cross_entropy.aligned import aligned_loss_kernel
from snippets.kernels.linear_loss.accumulate import accumulate
from snippets.kernels.linear_loss.accumulate_by_engine import accumulate_by_engine
from snippets.kernels.linear_loss.in_place import gradient_in_place
from snippets.kernels.matmul.any_strides import (
    FLOAT32_TILES,
    POINTER_TILES,
    SMALL_FLOAT32_TILES,
)
from snippets.kernels.matmul.choosing import largest_that_fills
from snippets.kernels.matmul.describing import describable
from snippets.kernels.matmul.fused import DESCRIPTOR_TILES
from snippets.kernels.matmul.shapes import Tiles
from snippets.ops import _cards, _matmul_plans
from snippets.ops._matmul_routes import fits_int32

# Fewer logits than this are not worth the launches of a chunk of their own.
FEWEST_LOGITS = 2**18 if runtime.INTERPRETED else 2**24
# A chunk is a whole number of these rows or columns, so that its tiles are full.
GRAIN = 16 if runtime.INTERPRETED else 256
BLOCK = 16384 if runtime.INTERPRETED else 2048


def headroom(dtype: torch.dtype) -> float:
    """A factor for early gradients, or float16 would lose small probabilities."""
    return 2.0**14 if dtype == torch.float16 else 1.0


def _chunks(
    x: Tensor, length: int, across: int, longest: int
) -> Iterator[tuple[slice, Tensor]]:
    """Stretches of `length`, at least one, each with the same memory for its logits."""
    step = max(min(triton.cdiv(length, 4), longest), FEWEST_LOGITS // max(across, 1), 1)
    step = triton.cdiv(step, GRAIN) * GRAIN
    memory = x.new_empty(min(step, length) * across)
    for start in range(0, max(length, 1), step):
        stop = min(start + step, length)
        yield slice(start, stop), memory[: (stop - start) * across]


def _multiply(a: Tensor, b: Tensor, out: Tensor) -> None:
    if not out.numel():
        return
    if out.dtype == torch.float32:  # for which `multiply` may copy b, in every chunk
        _accumulate(a, b, out, first=True)
    else:  # a kept call would hold the scratch memory of every chunk at once
        _matmul_plans.multiply(a[None], b[None], out[None], scratch=False)


def _accumulate(a: Tensor, b: Tensor, sums: Tensor, first: bool) -> None:
    card = _cards.prepare(a)
    by_descriptor = (
        _cards.has_copy_engine()
        and a.element_size() == 2
        and all(describable(x[None]) or describable(x.T[None]) for x in (a, b))
    )
    if card == "interpreter":  # it pays for each step, and hardly for each element
        sizes = (*sums.shape, len(b))
        choices = [Tiles(*(min(triton.next_power_of_2(n + 16), 512) for n in sizes))]
    elif a.dtype == torch.float32:
        choices = FLOAT32_TILES.get(card, SMALL_FLOAT32_TILES)
    else:
        choices = (DESCRIPTOR_TILES if by_descriptor else POINTER_TILES)[card]
    tiles = largest_that_fills(choices, sums)
    # On a Blackwell the same tiles take more shared memory than there is.
    is_hopper = card == "hopper" and current_target().arch == 90
    if is_hopper and by_descriptor and describable(sums) and fits_int32(a, b):
        accumulate_by_engine(a, b, sums, first, tiles)
    else:
        precision = _cards.dot_precision(a.dtype, card)
        accumulate(a, b, sums, first, tiles, by_descriptor, precision)


# --8<-- [start:by_tokens]
def by_tokens(
    x: Tensor, weight: Tensor, target: Tensor, ignore_index: int,
    losses: Tensor, saved: Tensor, dx_sums: Tensor, dw_sums: Tensor,
) -> None:  # fmt: skip
    """Each row's loss, maximum and sum; and those gradients that are not empty."""
    n_classes, scale = len(weight), headroom(x.dtype)
    # Every chunk reads and writes all of dw_sums, so there must not be many.
    longest = 4096 if dw_sums.numel() or dx_sums.numel() else 1024
    for rows, memory in _chunks(x, len(x), n_classes, longest):
        logits = memory.view(len(x[rows]), n_classes)
        _multiply(x[rows], weight.T, logits)
        aligned_loss_kernel[(len(logits),)](
            logits, target[rows], losses[rows], saved[rows], n_classes, ignore_index,
            PACKETS=512,
        )  # fmt: skip
        if dx_sums.numel() or dw_sums.numel():
            dlogits = gradient_in_place(
                logits, target[rows], saved[rows], (0, n_classes), ignore_index, scale,
                block=BLOCK,
            )  # fmt: skip
        if dx_sums.numel():
            _accumulate(dlogits, weight, dx_sums[rows], first=True)
        if dw_sums.numel():
            _accumulate(dlogits.T, x[rows], dw_sums, first=rows.start == 0)
    # --8<-- [end:by_tokens]


def by_classes(
    x: Tensor, weight: Tensor, target: Tensor, ignore_index: int,
    saved: Tensor, dloss: Tensor, count: Tensor | None, dx_sums: Tensor, dw: Tensor,
) -> None:  # fmt: skip
    """Those gradients that are not empty, from logits that are computed again."""
    n_classes = len(weight)
    for classes, memory in _chunks(x, n_classes, len(x), 8192):
        logits = memory.view(len(x), len(weight[classes]))
        _multiply(x, weight[classes].T, logits)
        dlogits = gradient_in_place(
            logits, target, saved, (classes.start, n_classes), ignore_index,
            dloss=dloss, count=count, block=BLOCK,
        )  # fmt: skip
        if dx_sums.numel():
            _accumulate(dlogits, weight[classes], dx_sums, first=classes.start == 0)
        if dw.numel():
            _multiply(dlogits.T, x, dw[classes])
