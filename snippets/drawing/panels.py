"""Lay a tensor out as cells, and find the cells that an access touches.

A `Matrix` has the tensor's own shape. `Memory` has the same elements in the order of
their addresses, a sector at a time.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from snippets.simulator.launches import SECTOR_BYTES, Access
from snippets.simulator.views import View

# Lanes that miss a tensor are drawn up to this far from it, or up to its own length.
MARGIN = 16
# A storage up to this size is drawn whole, so that a view is seen in its place.
WHOLE_STORAGE = 256


class Marks(NamedTuple):
    """The cells of one access."""

    on: list[int]
    masked: list[int]
    stray: list[int]  # on, and outside the tensor


@dataclass
class Panel:
    """Cells in rows of equal length, and the marks of each access that it was given."""

    view: View
    columns: int
    offsets: np.ndarray  # of each cell
    inside: np.ndarray  # whether the cell is an element
    indices: list[str]  # such as "2, 3"; empty where no index leads to the cell
    marks: list[Marks]


class Matrix(Panel):
    """The last dimension runs across and all others down."""

    def __init__(self, view: View, accesses: list[Access]) -> None:
        shape = view.shape or (1,)
        size = np.array([math.prod(shape[:-1]), shape[-1]])
        misses = [_misses(view, access, size) for access in accesses]
        corners = np.concatenate([[(0, 0), size - 1], *(at for at, _ in misses)])
        self.corner = corners.min(axis=0)
        height, width = (corners.max(axis=0) - self.corner + 1).clip(min=0).tolist()
        row, column = np.indices((height, width)).reshape(2, -1) + self.corner[:, None]
        index = _unravel(row, shape[:-1] or (1,))[:, : len(shape) - 1]
        index = np.column_stack([index, column])
        super().__init__(
            view,
            columns=width,
            offsets=index @ np.array(view.strides or (1,)),
            inside=np.asarray(((index >= 0) & (index < shape)).all(axis=1)),
            indices=[", ".join(map(str, one)) for one in index.tolist()],
            marks=[],
        )
        at_offset: dict[int, list[int]] = {}
        for cell in np.flatnonzero(self.inside).tolist():
            at_offset.setdefault(int(self.offsets[cell]), []).append(cell)
        for access, (places, is_on) in zip(accesses, misses, strict=True):
            cells = (places - self.corner) @ (width, 1)
            offsets = np.unique(access.offsets[access.mask]).tolist()
            on = [cell for offset in offsets for cell in at_offset.get(offset, ())]
            masked = np.setdiff1d(cells[~is_on], on).tolist()
            self.marks.append(Marks(on, masked, np.unique(cells[is_on]).tolist()))


class Memory(Panel):
    """One row a sector. Sectors far from every element are left out."""

    def __init__(self, view: View, accesses: list[Access]) -> None:
        width = max(SECTOR_BYTES // view.itemsize, 1)
        drawn = [view.offsets()]
        if view.storage_size <= WHOLE_STORAGE:
            drawn.append(np.arange(view.storage_size) - view.start)
        for access in accesses:
            lanes = access.offsets.ravel()
            drawn.append(lanes[(lanes >= -MARGIN) & (lanes < view.span + MARGIN)])
        sectors = np.unique((np.concatenate(drawn) + view.start) // width)
        offsets = (sectors[:, None] * width + np.arange(width)).ravel() - view.start
        elements = view.locate(offsets)
        indices = [
            "" if element < 0 else ", ".join(map(str, view.index(element) or (0,)))
            for element in elements.tolist()
        ]
        super().__init__(view, width, offsets, elements >= 0, indices, marks=[])
        for access in accesses:
            on = self._cells(access.offsets[access.mask])
            masked = np.setdiff1d(self._cells(access.offsets[~access.mask]), on)
            parts = on[self.inside[on]], masked, on[~self.inside[on]]
            self.marks.append(Marks(*(part.tolist() for part in parts)))

    def _cells(self, offsets: np.ndarray) -> np.ndarray:
        cells = np.searchsorted(self.offsets, offsets)
        known = cells < len(self.offsets)
        cells, offsets = cells[known], offsets[known]
        return np.unique(cells[self.offsets[cells] == offsets])


def _misses(
    view: View, access: Access, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Row and column of each masked or stray lane near the matrix, and if it is on."""
    shape = np.array(view.shape or (1,))
    offsets, on = access.offsets.ravel(), access.mask.ravel()
    elements = view.locate(offsets)
    missed = ~on | (elements < 0)
    if view.is_contiguous:
        elements, known = offsets, np.ones_like(on)
    elif len(shape) == 1 and view.strides[0]:
        elements, known = offsets // view.strides[0], offsets % view.strides[0] == 0
    else:
        known = elements >= 0
    index = _unravel(elements, tuple(shape))
    if not on.all() and (tile := _as_tile(view, access)) is not None:
        index, known = np.where(on[:, None], index, tile), known | ~on
    middle = index[:, 1:-1]  # past its end, such an index would land in the next slice
    known = known & ((middle >= 0) & (middle < shape[1:-1])).all(axis=1)
    weights = [math.prod(shape[dim + 1 : -1]) for dim in range(len(shape) - 1)]
    places = np.column_stack([index[:, :-1] @ np.array(weights, int), index[:, -1]])
    reach = np.maximum(size, MARGIN)
    known &= ((places >= -MARGIN) & (places < size + reach)).all(axis=1)
    return places[missed & known], on[missed & known]


def _as_tile(view: View, access: Access) -> np.ndarray | None:
    """The index that each lane was meant to have, if the block is a tile of `view`.

    By its address, a lane masked off past the end of a row is in the next row. The
    picture shows it hanging over the edge, as the kernel's author thought of it.
    """
    offsets, on = access.offsets, access.mask.ravel()
    if len(view.shape) < 2 or not on.any() or access.stopped:
        return None
    anchor = int(on.argmax())
    lanes = np.indices(offsets.shape).reshape(offsets.ndim, -1)
    first = view.index(int(view.locate(offsets.ravel()[[anchor]])[0]))
    index = np.tile(first, (offsets.size, 1))
    for axis in np.flatnonzero(np.array(offsets.shape) > 1):
        step = int(np.diff(offsets, axis=axis).flat[0])
        fitting = [
            (stride, view.shape[dim] > 1, dim)
            for dim, stride in enumerate(view.strides)
            if stride and step % stride == 0
        ]
        if not fitting:
            return None
        stride, _, dim = max(fitting)
        index[:, dim] += (lanes[axis] - lanes[axis, anchor]) * (step // stride)
    fits = ((index[on] >= 0) & (index[on] < view.shape)).all()
    return index if fits and (index @ view.strides == offsets.ravel()).all() else None


def _unravel(elements: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """As `View.index`, for many elements: one row each."""
    index = []
    for size in reversed(shape[1:]):
        elements, position = np.divmod(elements, max(size, 1))
        index.append(position)
    return np.column_stack([elements, *reversed(index)])
