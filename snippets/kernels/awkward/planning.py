"""Choose a matmul's tile and schedule by counting the steps of the busiest SM.

The costs are rough fits to timings on an H100.
"""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Literal, NamedTuple

from snippets.kernels.awkward.stream_k import share_of_tail
from snippets.kernels.matmul.fused import DESCRIPTOR_TILES
from snippets.kernels.matmul.shapes import Tiles

HOPPER_TILES = tuple(DESCRIPTOR_TILES["hopper"])


# --8<-- [start:plan]
# Costs are in steps of a 128 × 256 × 64 tile.
LAUNCH = 4  # a second launch
PIECE = 4  # filling the pipeline again, for a piece of the tail
PART = 3  # one SM storing or loading 128 × 256 float32 values
APART = 1.25  # how much longer a step takes when programs share few of their loads


class Plan(NamedTuple):
    cost: float
    schedule: Literal["whole tiles", "strips", "split-K", "stream-K"]
    tiles: Tiles
    n_parts: int = 1


def plans(M: int, N: int, K: int, sms: int, tiles: Tiles) -> Iterator[Plan]:
    """Each way to deal these tiles out to `sms` SMs."""
    in_strips = tiles.n.bit_count() == 2  # the sum of two powers of two
    width = max(tiles.n, 176) if in_strips else tiles.n  # a thin strip reads all of A
    area, loads = tiles.m * width / (128 * 256), (tiles.m + width) / (128 + 256)
    step = (area + loads) / 2 * tiles.k / 64  # a small tile loads more for each FLOP
    n_tiles, steps = ceil(M / tiles.m) * ceil(N / tiles.n), ceil(K / tiles.k)
    full_waves, tail = divmod(n_tiles, sms)
    waves = full_waves + (tail > 0)
    yield Plan(waves * steps * step, "strips" if in_strips else "whole tiles", tiles)
    if tail == 0 or in_strips:
        return
    if (n_parts := min(sms // n_tiles, steps)) > 1:
        extra = LAUNCH + 2 * PART * area + n_parts / 4  # parts are added one by one
        cost = APART * ceil(steps / n_parts) * step + extra
        yield Plan(cost, "split-K", tiles, n_parts)
    share = share_of_tail(tail, steps, sms)
    extra = LAUNCH + 2 * PIECE + (1 + ceil(steps / share)) * PART * area
    yield Plan((full_waves * steps + APART * share) * step + extra, "stream-K", tiles)


def plan(
    M: int, N: int, K: int, sms: int, choices: Sequence[Tiles] = HOPPER_TILES,
    may_split: bool = True,
) -> Plan:  # fmt: skip
    """The cheapest way to multiply M × K by K × N, with K in parts if `may_split`."""
    if min(M, N, K, sms) < 1:
        raise ValueError("M, N, K and sms must each be at least 1")
    every = [one for tiles in choices for one in plans(M, N, K, sms, tiles)]
    every = [one for one in every if may_split or not one.schedule.endswith("-K")]
    return min(every, key=lambda one: one.cost)
    # --8<-- [end:plan]
