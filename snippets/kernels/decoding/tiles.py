"""The tile of a few rows times a weight, from the shapes and the kind of card."""

import triton

from snippets.kernels.cards import card_family
from snippets.kernels.matmul.shapes import Tiles

MOST_ROWS = 64
# The shared memory that a program's stages may fill, in KiB.
ROOM = {"hopper": 200, "a100": 144, "consumer": 80}
LEAST_ROOM = 48


# --8<-- [start:tiles]
def choose_tiles(
    M: int, N: int, K: int, itemsize: int, gated: bool = False,
    card: str | None = None, normed: bool = False,
) -> Tiles:  # fmt: skip
    """For M rows of K, and N outputs. A gated product reads two rows an output."""
    longest = triton.next_power_of_2(max(K, 16))
    if M == 1:  # thousands of small programs
        # Each reads all of x, and may norm it. Four rows share that, if it is much.
        n = 4 if not gated and (K > 4096 or (normed and N > 4096)) else 2
        return Tiles(1, n, min(longest, 2048), warps=4, stages=1)
    m = min(triton.next_power_of_2(max(M, 16)), MOST_ROWS)
    # A tensor core's 64 rows, unless that would leave fewer than 64 programs.
    n = 64 if N >= 64 * 64 else 32 if N >= 32 * 64 else 16
    rows, room = n * (1 + gated) + m, ROOM.get(card or card_family(), LEAST_ROOM)
    k = min(longest, 512)  # then as long in K as leaves room for four stages
    while 4 * rows * k * itemsize > room * 1024:
        k //= 2
    has_spare = 6 * rows * k * itemsize <= room * 1024
    return Tiles(m, n, k, warps=4, stages=6 if has_spare and N <= 8192 else 4)
    # --8<-- [end:tiles]
