"""Shapes and strides. A kernel sees them, so they must be the ones PyTorch gives."""

import math
import operator
from collections.abc import Sequence
from typing import Any

Dims = tuple[int, ...]


class Size(tuple[int, ...]):
    """`torch.Size`."""

    def numel(self) -> int:
        return math.prod(self)

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Size(found) if isinstance(index, slice) else found

    def __add__(self, other: Any) -> Any:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def integers(given: Sequence[Any]) -> Dims:
    """The arguments of `f(2, 3)` or of `f((2, 3))`."""
    if len(given) == 1 and isinstance(given[0], tuple | list):
        given = given[0]
    return tuple(map(operator.index, given))


def axis(dim: int, ndim: int) -> int:
    """`dim`, counted from the front."""
    ndim = max(ndim, 1)
    if not -ndim <= dim < ndim:
        raise IndexError(
            f"Dimension out of range (expected to be in range of "
            f"[{-ndim}, {ndim - 1}], but got {dim})"
        )
    return dim % ndim


def packed(shape: Dims, order: Sequence[int] | None = None) -> Dims:
    """Strides with no gaps. `order` has the fastest dimension first."""
    strides, step = [0] * len(shape), 1
    for dim in order or reversed(range(len(shape))):
        strides[dim], step = step, step * max(shape[dim], 1)
    return tuple(strides)


def is_contiguous(shape: Dims, strides: Dims) -> bool:
    steps = zip(shape, strides, packed(shape), strict=True)
    return 0 in shape or all(size == 1 or have == want for size, have, want in steps)


def is_dense(shape: Dims, strides: Dims) -> bool:
    order = sorted(range(len(shape)), key=lambda dim: -strides[dim])
    return is_contiguous(*(tuple(x[dim] for dim in order) for x in (shape, strides)))


def span(shape: Dims, strides: Dims) -> int:
    """One more than the offset of the last element."""
    steps = zip(shape, strides, strict=True)
    return 0 if 0 in shape else 1 + sum((size - 1) * step for size, step in steps)


def broadcast(shape: Dims, strides: Dims, to: Dims) -> Dims:
    """The strides of a tensor that is stretched to the shape `to`."""
    extra = len(to) - len(shape)
    if extra < 0 or any(
        a not in (1, b) for a, b in zip(shape, to[extra:], strict=True)
    ):
        raise RuntimeError(f"the shape {list(shape)} cannot be expanded to {list(to)}")
    steps = zip(shape, strides, to[extra:], strict=True)
    return (0,) * extra + tuple(step * (size == want) for size, step, want in steps)


def like(shape: Dims, operands: Sequence[Dims]) -> Dims:
    """A result's strides: in the order of its operands', the first having most say."""

    def compare(a: int, b: int) -> int:
        for strides in operands:
            if strides[a] and strides[b]:
                if strides[a] != strides[b]:
                    return strides[a] - strides[b]
                if shape[a] > shape[b]:
                    return 1
        return 0

    order = list(reversed(range(len(shape))))
    for moving in range(1, len(shape)):
        for earlier in reversed(range(moving)):
            verdict = compare(order[earlier], order[moving])
            if verdict < 0:
                break
            if verdict > 0:
                order[earlier], order[moving] = order[moving], order[earlier]
                moving = earlier
    return packed(shape, order)


def inferred(wanted: Dims, numel: int) -> Dims:
    """A shape with its -1 worked out."""
    known = math.prod(size for size in wanted if size != -1)
    shape = wanted
    if wanted.count(-1) == 1 and known:
        shape = tuple(numel // known if size == -1 else size for size in wanted)
    if math.prod(shape) != numel or min(shape, default=0) < 0:
        raise RuntimeError(
            f"shape '{list(wanted)}' is invalid for input of size {numel}"
        )
    return shape


def viewed(shape: Dims, strides: Dims, to: Dims) -> Dims | None:
    """The strides that show the same elements in the shape `to`, if any do."""
    if not shape or 0 in shape:
        return strides if shape == to else packed(to)
    result, new = [0] * len(to), len(to) - 1
    step, have, placed = strides[-1], 1, 1
    for dim in reversed(range(len(shape))):
        have *= shape[dim]
        if dim and (shape[dim - 1] == 1 or strides[dim - 1] == have * step):
            continue  # the run of evenly spaced elements goes on
        while new >= 0 and (placed < have or to[new] == 1):
            result[new], placed, new = placed * step, placed * to[new], new - 1
        if placed != have:
            return None
        step, have, placed = strides[dim - 1], 1, 1
    return tuple(result)
