"""Choose a matmul's tiles by rule, from the card and the size of the result."""

import torch

from snippets.kernels.cards import card_family
from snippets.kernels.device import sm_count
from snippets.kernels.matmul.shapes import MODEST, Tiles

LARGE = Tiles(128, 256, 64, 8, 3)  # timed on an H100
MIDDLING = Tiles(128, 128, 32, 8, 3)  # only known to fit
LARGE_TILES = {
    "hopper": [LARGE, MODEST],
    "a100": [MIDDLING, MODEST],
    "consumer": [MIDDLING, MODEST],
}


def count_tiles(tiles: Tiles, out: torch.Tensor) -> int:
    M, N = out.shape[-2:]
    return out.shape[:-2].numel() * -(-M // tiles.m) * -(-N // tiles.n)


# --8<-- [start:choose]
def largest_that_fills(choices: list[Tiles], out: torch.Tensor) -> Tiles:
    """The largest tile that is not half padding, and gives half the SMs a tile."""
    (M, N), sms = out.shape[-2:], sm_count(out.device)
    for tiles in choices:
        if tiles.m < 2 * M and tiles.n < 2 * N and 2 * count_tiles(tiles, out) >= sms:
            return tiles
    return choices[-1]
    # --8<-- [end:choose]


def choose_tiles(table: dict[str, list[Tiles]], out: torch.Tensor) -> Tiles:
    """The tiles for `out` from this card's list, or MODEST if it has no list."""
    return largest_that_fills(table.get(card_family(), [MODEST]), out)
