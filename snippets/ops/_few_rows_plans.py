"""When the few-row kernel serves, and its tile for a card or for the interpreter."""

import triton
from torch import Tensor

from snippets.kernels.decoding.fused import fused_rows
from snippets.kernels.decoding.tiles import choose_tiles
from snippets.kernels.matmul.shapes import Tiles
from snippets.ops import _cards

INTERPRETER_TILE = 2**19
FEW_ROWS, SHORTEST_SIDE = 16, 256


def beats_a_square_tile(x: Tensor, weight: Tensor, out: Tensor) -> bool:
    """Whether the time of `x @ weight.T` is that of reading the weight once."""
    N, K = weight.shape
    if len(x) > FEW_ROWS or not SHORTEST_SIDE <= K <= 2**30 or not out.is_contiguous():
        return False
    if weight.stride(1) == 1:
        return N >= SHORTEST_SIDE
    # Read along N, a tile must be wide. And K, which is compiled in, may be a length.
    return weight.stride(0) == 1 and N >= 2048 and K % 64 == 0


def multiply(
    x: Tensor, weight: Tensor, out: Tensor, bias: Tensor | None = None,
    norm: Tensor | None = None, eps: float = 1e-5, gated: bool = False,
    residual: Tensor | None = None,
) -> None:  # fmt: skip
    """One launch, unless a small operand must first be made contiguous."""
    (M, N), card = out.shape, _cards.family()
    if weight.stride(1) != 1:  # the tile for one row would use 4 bytes of a sector
        M = max(M, 2)
    tiles = plan(M, N, x.shape[1], x.element_size(), gated, card, norm is not None)
    bias, norm, residual = (
        None if extra is None else extra.contiguous()
        for extra in (bias, norm, residual)
    )
    precision = _cards.dot_precision(x.dtype, card)
    fused_rows(x, weight, bias, norm, eps, gated, residual, tiles, precision, out)


def plan(
    M: int, N: int, K: int, itemsize: int, gated: bool, card: str, normed: bool = False
) -> Tiles:
    """The tile for a card of that family. Nothing is timed, and no card is asked."""
    if card != "interpreter":
        return choose_tiles(M, N, K, itemsize, gated, card, normed)
    # NumPy pays for masked lanes too, so K is cut evenly where it can be.
    k = K & -K if K % 64 == 0 and K else triton.next_power_of_2(max(K, 16))
    k = min(k, 2048)
    n = min(triton.next_power_of_2(max(N, 16)), INTERPRETER_TILE // max(k, 64))
    # Its matmul is quicker than a multiply and a sum, even for one row. But in 16 bits
    # that loop rounds the normed row, and may overflow, where a card's would not.
    m = 1 if M == 1 and itemsize == 2 else triton.next_power_of_2(max(M, 16))
    return Tiles(m, n, k)
