"""Tell when a launch was given a tensor's strides in the wrong order."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence

from snippets.simulator.views import View


def swapped_views(
    view: View, tensors: Sequence[View], numbers: Sequence[int]
) -> Iterator[View]:
    """`view` with two strides exchanged, where the launch's `numbers` have that."""
    rightful = {tensor.strides for tensor in tensors if len(tensor.strides) > 1}
    for other in exchanges(view):
        if other.strides not in rightful and _among(other.strides, rightful, numbers):
            yield other


def exchanges(view: View) -> Iterator[View]:
    """`view` with each pair of its strides exchanged."""
    for i, j in itertools.combinations(range(len(view.shape)), 2):
        strides = list(view.strides)
        strides[i], strides[j] = strides[j], strides[i]
        yield dataclasses.replace(view, strides=tuple(strides))


def _among(
    run: tuple[int, ...], rightful: set[tuple[int, ...]], numbers: Sequence[int]
) -> bool:
    """Whether `run` is in a best way of cutting `numbers` into tensors' strides.

    In 5, 1, 5, 1 there is a 1, 5, but only at the cost of two that are in order.
    """

    @functools.cache
    def best(start: int) -> tuple[int, bool]:
        ways = [best(start + 1) if start < len(numbers) else (0, False)]
        for strides in (*rightful, run):
            if tuple(numbers[start : start + len(strides)]) == strides:
                covered, has_run = best(start + len(strides))
                ways.append((covered + len(strides), has_run or strides == run))
        return max(ways)

    return best(0)[1]
