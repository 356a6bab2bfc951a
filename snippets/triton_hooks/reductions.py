"""Reductions and scans that combine whole blocks, in a tree as a card does.

The interpreter calls a combine function once an element, and sums bits as integers.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from snippets.errors import UserError

Blocks = list[np.ndarray]

# Triton's own combine functions that NumPy has a loop for.
UFUNCS: dict[str, np.ufunc] = {
    "_sum_combine": np.add,
    "_prod_combine": np.multiply,
    "_elementwise_max": np.fmax,
    "_elementwise_min": np.fmin,
    "_xor_combine": np.bitwise_xor,
    "_or_combine": np.bitwise_or,
}


def reduce(original: Callable[..., Any], self: Any, inputs: Sequence[Any]) -> Any:
    """Stands in for `ReduceOps.apply_impl`."""
    shape = inputs[0].handle.data.shape
    blocks = [x.handle.data for x in inputs]
    if self.axis is None:
        blocks = [block.ravel() for block in blocks]
    blocks = [np.moveaxis(block, self.axis or 0, -1) for block in blocks]
    if ufunc := _ufunc(self, inputs):
        blocks = [ufunc.reduce(blocks[0], axis=-1, keepdims=True)]
    try:
        while blocks[0].shape[-1] > 1:
            halves = ([block[..., first::2] for block in blocks] for first in (0, 1))
            blocks = _combine(self, inputs, *halves)
    except _TakesScalarsError:
        return original(self, inputs)
    results = [block[..., 0] for block in blocks]
    if self.keep_dims:
        axes = tuple(range(len(shape))) if self.axis is None else self.axis
        results = [np.expand_dims(result, axes) for result in results]
    return _tensors(self, results, inputs)


def scan(original: Callable[..., Any], self: Any, inputs: Sequence[Any]) -> Any:
    """Stands in for `ScanOps.apply_impl`."""
    order = slice(None, None, -1 if self.reverse else 1)
    blocks = [np.moveaxis(x.handle.data, self.axis, -1)[..., order] for x in inputs]
    length, reach = blocks[0].shape[-1], 1
    if ufunc := _ufunc(self, inputs):
        blocks, reach = [ufunc.accumulate(blocks[0], axis=-1)], length
    try:
        while reach < length:
            earlier = [np.roll(block, reach, axis=-1) for block in blocks]
            joined = _combine(self, inputs, earlier, blocks)
            done = np.arange(length) < reach
            blocks = [np.where(done, *one) for one in zip(blocks, joined, strict=True)]
            reach *= 2
    except _TakesScalarsError:
        return original(self, inputs)
    results = [np.moveaxis(block[..., order], -1, self.axis) for block in blocks]
    return _tensors(self, results, inputs)


class _TakesScalarsError(Exception):
    """A combine function may branch on its values, which a block cannot."""


def _ufunc(self: Any, inputs: Sequence[Any]) -> np.ufunc | None:
    function, dtype = self.combine_fn.fn, inputs[0].dtype
    is_narrow = dtype.is_floating() and dtype.primitive_bitwidth < 32
    if is_narrow or not function.__module__.startswith("triton.language"):
        return None
    return UFUNCS.get(function.__name__)


def _tensors(self: Any, blocks: Blocks, like: Sequence[Any]) -> list[Any]:
    return [
        self.to_tensor(np.array(block, order="C"), x.dtype)
        for block, x in zip(blocks, like, strict=True)
    ]


def _combine(self: Any, like: Sequence[Any], left: Blocks, right: Blocks) -> Blocks:
    given = [*_tensors(self, left, like), *_tensors(self, right, like)]
    try:
        results = self.combine_fn(*given)
    except UserError:
        raise
    except Exception as error:
        raise _TakesScalarsError from error
    results = results if isinstance(results, tuple) else (results,)
    return [
        np.broadcast_to(x.handle.data if hasattr(x, "handle") else x, left[0].shape)
        for x in results
    ]
