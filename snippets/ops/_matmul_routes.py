"""Which products go to a Gluon kernel on a Hopper card."""

from typing import Any

import torch
import triton
from torch import Tensor

from snippets import runtime
from snippets.kernels.awkward.planning import HOPPER_TILES, plan
from snippets.kernels.device import sm_count
from snippets.kernels.matmul.shapes import Tiles, matmul_sizes
from snippets.ops import _gluon

# --8<-- [start:rule]
STRIPS = tuple(Tiles(128, width, 64) for width in (144, 160, 192))
# Turns hide the end of a tile. Past this K, a larger tile saves an H100 more than that.
LONGEST_TURN, LONGEST_TURN_WITH_ACTIVATION = 768, 1536


def choose(
    M: int, N: int, K: int, sms: int, activated: bool, may_split: bool
) -> int | str | None:
    """The width of strips, or "turns", or None if a Triton kernel is as fast."""
    best = plan(M, N, K, sms, HOPPER_TILES + STRIPS, may_split)
    if best.schedule == "strips" and not activated:
        return best.tiles.n
    is_short = (LONGEST_TURN_WITH_ACTIVATION if activated else LONGEST_TURN) >= K
    n_tiles = triton.cdiv(M, 128) * triton.cdiv(N, 128)
    return "turns" if is_short and n_tiles >= 3 * sms else None
    # --8<-- [end:rule]


def multiply_in_gluon(
    a: Tensor, b: Tensor, out: Tensor, may_split: bool, bias: Tensor | None = None,
    activation: Any = None, before: Tensor | None = None,
) -> bool:  # fmt: skip
    """Whether it made the product of these matrices, which descriptors must suit."""
    is_dense = all(x is None or x.is_contiguous() for x in (out, bias, before))
    if not (is_dense and fits_int32(a, b)):
        return False
    (M, N), K = out.shape, len(b)
    route = choose(M, N, K, sm_count(a.device), activation is not None, may_split)
    if route == "turns":
        before = None if before is None else before[0]
        return bool(_gluon.attempt(_in_turns, a, b, bias, activation, before, out))
    return route is not None and bool(
        _gluon.attempt(_in_strips, a, b, route, bias, out)
    )


def fits_int32(a: Tensor, b: Tensor) -> bool:
    """Whether the lessons' launchers take these 16-bit matrices, for their spans."""
    try:
        matmul_sizes(a, b)
    except ValueError:
        return False
    return True


def gluon_trouble() -> str | None:
    """Try both kernels on a few rows, and say why if they cannot be built."""
    x = torch.ones(64, 64).half().to(runtime.DEVICE)
    _gluon.attempt(_in_turns, x, x)
    _gluon.attempt(_in_strips, x, x)
    return _gluon.trouble


def _in_strips(*arguments: Any) -> bool:
    from snippets.kernels.gluon_matmul.strips import matmul_strips

    matmul_strips(*arguments)
    return True


def _in_turns(*arguments: Any) -> bool:
    from snippets.kernels.gluon_matmul.turns import matmul_turns

    matmul_turns(*arguments)
    return True
