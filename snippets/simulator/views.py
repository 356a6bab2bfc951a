"""A tensor as a kernel sees it, and the way back from an offset to an index."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class View:
    """One tensor argument of a launch, without its values.

    An *offset* is what the kernel adds to the pointer. An *element* is a position in
    the tensor counted row by row, as in `tensor.flatten()`.
    """

    name: str  # the kernel's parameter, less any "_ptr"
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str = "float32"
    itemsize: int = 4
    storage: int = 0  # views of the same memory have the same number
    start: int = 0  # of the first element, within the storage
    storage_size: int = 0

    @property
    def numel(self) -> int:
        return math.prod(self.shape)

    @property
    def place(self) -> tuple[object, ...]:
        """Equal for the same view of the same memory, whatever its name."""
        return self.storage, self.start, self.shape, self.strides, self.itemsize

    @cached_property
    def span(self) -> int:
        """One more than the last offset."""
        last = sum((size - 1) * stride for stride, size, _ in self._axes)
        return last + 1 if self.numel else 0

    @cached_property
    def is_dense(self) -> bool:
        """Whether every offset below `span` is an element."""
        sizes = [size for _, size, _ in self._axes]
        return self._nested and self.span == math.prod(sizes)

    @cached_property
    def is_contiguous(self) -> bool:
        """Whether each element's offset is its own number."""
        return self.span == self.numel and all(
            stride == weight for stride, _, weight in self._axes
        )

    def offsets(self) -> np.ndarray:
        """The offset of every element."""
        offsets = np.zeros((), np.int64)
        for size, stride in zip(self.shape, self.strides, strict=True):
            offsets = offsets[..., None] + np.arange(size) * stride
        return offsets.ravel()

    def locate(self, offsets: np.ndarray) -> np.ndarray:
        """The element at each offset, or -1. Where several share it, the first."""
        if not self.numel:
            return np.full(offsets.shape, -1)
        if self.is_contiguous:
            return np.where((offsets >= 0) & (offsets < self.span), offsets, -1)
        if not self._nested:
            known, first = self._table
            at = np.searchsorted(known, offsets).clip(max=len(known) - 1)
            return np.where(known[at] == offsets, first[at], -1)
        inside, rest = offsets >= 0, offsets
        elements = np.zeros(offsets.shape, np.int64)
        for stride, size, weight in self._axes:
            index, rest = np.divmod(rest, stride)
            inside &= index < size
            elements += index * weight
        return np.where(inside & (rest == 0), elements, -1)

    def index(self, element: int) -> tuple[int, ...]:
        """The index of an element. Past either end, the first dimension runs on."""
        index: list[int] = []
        for size in reversed(self.shape[1:]):
            element, position = divmod(element, max(size, 1))
            index.insert(0, int(position))
        return (int(element), *index) if self.shape else ()

    def label(self, element: int) -> str:
        """Such as `x[2, 3]`."""
        index = ", ".join(map(str, self.index(element)))
        return f"{self.name}[{index}]" if self.shape else self.name

    @cached_property
    def _axes(self) -> list[tuple[int, int, int]]:
        """Stride, size and elements a step, of the dimensions that move in memory."""
        axes = [
            (stride, size, math.prod(self.shape[dim + 1 :]))
            for dim, (size, stride) in enumerate(
                zip(self.shape, self.strides, strict=True)
            )
            if size > 1 and stride
        ]
        return sorted(axes, reverse=True)

    @cached_property
    def _nested(self) -> bool:
        """Whether each stride clears all smaller ones, so that division undoes it."""
        reach = 0
        for stride, size, _ in reversed(self._axes):
            if stride <= reach:
                return False
            reach += (size - 1) * stride
        return True

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.offsets(), return_index=True)
