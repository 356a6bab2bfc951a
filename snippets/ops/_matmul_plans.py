"""Choose a matmul kernel and its tiles, by rule: nothing is timed at run time.

The "hopper" tiles were picked by timing on an H100. The rest are only known to fit.
"""

from typing import Any

import torch
import triton

from snippets.kernels.awkward.planned import matmul_planned
from snippets.kernels.matmul.any_strides import (
    FLOAT32_TILES,
    POINTER_TILES,
    SMALL_FLOAT32_TILES,
    matmul_strided,
)
from snippets.kernels.matmul.choosing import largest_that_fills
from snippets.kernels.matmul.describing import describable
from snippets.kernels.matmul.fused import DESCRIPTOR_TILES, matmul_fused
from snippets.kernels.matmul.shapes import Tiles
from snippets.ops import _cards, _few_rows_plans, _transpose
from snippets.ops._matmul_routes import multiply_in_gluon

# With every side this long, aligning the operands costs little beside the matmul.
SIDE_THAT_REPAYS_PADDING = 512
# From this many rows of a, a transposed copy of b costs little beside the matmul.
ROWS_THAT_REPAY_A_COPY = 512


def multiply(
    a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, *, scratch: bool = True,
    **epilogue: Any,
) -> None:  # fmt: skip
    """Write a @ b to `out`. All have the same batch dimensions, at least one.

    Without `scratch`, 16-bit operands are neither padded nor summed in parts.
    """
    card = _cards.prepare(a)
    is_plain = a.shape[:-2] == (1,) and epilogue.get("activation") is None
    if is_plain and _few_rows_plans.beats_a_square_tile(a[0], b[0].T, out[0]):
        _few_rows_plans.multiply(a[0], b[0].T, out[0], epilogue.get("bias"))
        return
    precision = _cards.dot_precision(a.dtype, card)
    by_descriptor = _cards.has_copy_engine() and _all_describable(a, b, out, epilogue)
    may_plan = scratch and is_plain and epilogue.get("bias") is None
    suits_gluon = card == "hopper" and by_descriptor and len(a) == 1
    if suits_gluon and multiply_in_gluon(a[0], b[0], out[0], may_plan, **epilogue):
        return
    if card == "hopper" and may_plan and _suits_a_plan(a, b, out, by_descriptor):
        matmul_planned(a[0], b[0], out[0])
        return
    if card == "interpreter":  # it pays for each step, and hardly for each element
        sizes = zip((*out.shape[-2:], a.shape[-1]), (256, 1024, 256), strict=True)
        choices = [
            Tiles(*(min(triton.next_power_of_2(n + 16), top) for n, top in sizes))
        ]
    elif a.dtype == torch.float32:
        choices = FLOAT32_TILES.get(card, SMALL_FLOAT32_TILES)
        b = _laid_out_for(precision, b) if _repays_a_copy(card, a) else b
    else:
        choices = (DESCRIPTOR_TILES if by_descriptor else POINTER_TILES)[card]
    tiles = largest_that_fills(choices, out)
    if by_descriptor:
        matmul_fused(a, b, out, tiles=tiles, **epilogue)
    else:
        matmul_strided(a, b, out, tiles=tiles, precision=precision, **epilogue)


def _suits_a_plan(
    a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, is_aligned: bool
) -> bool:
    """Whether one product can take the schedule that best fills the card."""
    (_, M, N), K = out.shape, a.shape[2]
    spans = [M * a.stride(1) + K * a.stride(2), K * b.stride(1) + N * b.stride(2)]
    return (
        a.element_size() == 2
        and (is_aligned or min(M, N, K) >= SIDE_THAT_REPAYS_PADDING)
        and max(*spans, M * (K + 64), (N + 64) * max(M, K)) < 2**31
        and out.is_contiguous()
        and out.data_ptr() % 16 == 0
    )


def _all_describable(
    a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, epilogue: dict[str, Any]
) -> bool:
    bias = epilogue.get("bias")
    return (
        a.dim() == 3
        and a.element_size() == 2
        and max(*a.shape, *b.shape) < 2**30
        and all(describable(x) or describable(x.mT) for x in (a, b))
        and describable(out)
        and (bias is None or len(bias) * bias.stride(0) < 2**31)
    )


def _repays_a_copy(card: str, a: torch.Tensor) -> bool:
    one_matrix = a.shape[:-2] == (1,)
    return card == "hopper" and one_matrix and a.shape[1] >= ROWS_THAT_REPAY_A_COPY


def _laid_out_for(precision: str, b: torch.Tensor) -> torch.Tensor:
    """TF32 wants b contiguous along K, and plain float32 along N, by twice or more."""
    if precision == "tf32" and b.stride(1) != 1:
        return _transpose.launch(b[0]).T[None]
    if precision == "ieee" and b.stride(2) != 1:
        return _transpose.launch(b[0].T)[None]
    return b
