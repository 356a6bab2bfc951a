"""Find where the threads of one program race with one another.

Triton spreads a block's lanes over threads, which run at their own pace. An element
that one lane stores and another loads, in either order, needs a barrier in between.
"""

import collections
from dataclasses import dataclass

import numpy as np

from snippets.simulator.launches import Site


@dataclass(frozen=True)
class Touch:
    """A load or a store, by the lanes that are on."""

    site: Site
    storage: int
    addresses: np.ndarray  # of bytes, within the storage
    lanes: np.ndarray
    size: int  # of the block


class Unordered:
    """The latest loads and stores of a program since its threads last met."""

    def __init__(self) -> None:
        self._touches: dict[tuple[int, str], collections.deque[Touch]] = {}

    def clear(self) -> None:
        self._touches.clear()

    def add(self, touch: Touch) -> tuple[Site, int] | None:
        """An earlier access that `touch` races with, and an address that both have."""
        key = touch.storage, touch.site.kind
        self._touches.setdefault(key, collections.deque(maxlen=64)).append(touch)
        other = touch.storage, "load" if touch.site.kind == "store" else "store"
        for earlier in reversed(self._touches.get(other, ())):
            if (address := _crossing(earlier, touch)) is not None:
                return earlier.site, address
        return None


def _crossing(a: Touch, b: Touch) -> int | None:
    if a.addresses.max() < b.addresses.min() or b.addresses.max() < a.addresses.min():
        return None
    shared, in_a, in_b = np.intersect1d(a.addresses, b.addresses, return_indices=True)
    # Blocks of one size are laid out alike, so that a lane stays with its thread.
    crossed = shared if a.size != b.size else shared[a.lanes[in_a] != b.lanes[in_b]]
    return int(crossed[0]) if len(crossed) else None
