"""Square brackets, and the functions that copy elements to new places."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from snippets.browser.lacking import NeedsInstallError
from snippets.browser.memory import check_size
from snippets.browser.tensors import dtypes, layouts, making, views
from snippets.browser.tensors.dtypes import bool_, int64
from snippets.browser.tensors.layouts import axis, integers
from snippets.browser.tensors.tensor import (
    Tensor,
    allocate,
    both,
    function,
    made,
    method,
    offer,
    offered,
    overwrite,
)


def _narrowed(x: Tensor, index: Any) -> tuple[Tensor, dict[int, Tensor]]:
    """The view that integers and slices give, and the tensors that pick from it."""
    parts = [_part(one) for one in (index if isinstance(index, tuple) else (index,))]
    used = sum(
        one.ndim if isinstance(one, Tensor) and one.dtype is bool_ else 1
        for one in parts
        if one is not None and one is not ...
    )
    if (spare := x.ndim - used) < 0:
        raise IndexError(f"too many indices for tensor of dimension {x.ndim}")
    x, dim, picks = x.detach(), 0, {}
    for part in parts:
        if isinstance(part, int):
            x = views.select(x, dim, part)
        elif part is ...:
            dim, spare = dim + spare, 0
        elif isinstance(part, Tensor) and part.dtype is bool_:
            if part.shape != x.shape[dim : dim + part.ndim]:
                raise IndexError(f"the mask's {part.shape} does not match {x.shape}")
            for positions in nonzero(part, as_tuple=True):
                picks[dim], dim = positions, dim + 1
        else:
            if part is None:
                x = views.unsqueeze(x, dim)
            elif isinstance(part, slice):
                x = views.sliced(x, dim, part)
            else:
                picks[dim] = part
            dim += 1
    return x, picks


def _part(part: Any) -> Any:
    if part is None or part is ... or isinstance(part, slice):
        return part
    if isinstance(part, list | tuple | range | np.ndarray):
        part = making.tensor(part, dtype=None if len(part) else int64)
    if isinstance(part, Tensor) and part.ndim:
        if part.dtype not in (bool_, int64, dtypes.int32):
            raise IndexError("tensors used as indices must be long, int or bool")
        return part
    if isinstance(making.number(part), bool):
        raise NeedsInstallError("True or False as an index")
    return operator.index(part)


def _for_numpy(x: Tensor, picks: dict[int, Tensor]) -> tuple[Any, ...]:
    return tuple(picks[d]._values if d in picks else slice(None) for d in range(x.ndim))


@method
def __getitem__(x: Tensor, index: Any) -> Tensor:
    x, picks = _narrowed(x, index)
    if not picks:
        return x
    stored = x._stored[_for_numpy(x, picks)]
    # The picked dimensions become one run: in their place if they touch, else in front.
    kept = [step for dim, step in enumerate(x._strides) if dim not in picks]
    at = min(picks) if max(picks) - min(picks) < len(picks) else 0
    run = np.broadcast_shapes(*(pick.shape for pick in picks.values()))
    steps = [(*kept[:at], *[0] * len(run), *kept[at:])]
    for pick in picks.values():
        own = layouts.broadcast(pick.shape, pick._strides, run)
        steps.append((*[0] * at, *own, *[0] * (len(kept) - at)))
    result = allocate(stored.shape, x.dtype, layouts.like(stored.shape, steps))
    result._stored[...] = stored
    return result


@method
def __setitem__(x: Tensor, index: Any, value: Any) -> None:
    x, picks = _narrowed(x, index)
    if isinstance(value, Tensor):
        values = value._values
        while values.shape[:1] == (1,):
            values = values[0]
    else:
        values = making.fitting(value, x.dtype)
    if picks:
        x._stored[_for_numpy(x, picks)] = x.dtype.encode(values)
        x._storage.version += 1
    else:
        overwrite(x, values)


@both
def nonzero(x: Tensor, *, as_tuple: bool = False) -> Any:
    if as_tuple:
        return views.unbind(nonzero(x if x.ndim else x.unsqueeze(0)), 1)
    return made(np.argwhere(x._values).T, int64).T


def _places(x: Tensor, dim: int, index: Tensor) -> tuple[np.ndarray, ...]:
    if not x.ndim:
        raise NeedsInstallError("gather for a tensor with no dimensions")
    dim, picked = axis(dim, x.ndim), index._values
    if index.dtype not in (int64, dtypes.int32) or index.ndim != x.ndim:
        raise RuntimeError("the index must be of integers, with the input's dimensions")
    if ((picked < 0) | (picked >= x.shape[dim])).any():
        raise RuntimeError(f"an index is out of bounds for dimension {dim}")
    places = np.indices(index.shape, sparse=True)
    return (*places[:dim], picked, *places[dim + 1 :])


@both
def gather(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return made(x._values[_places(x, dim, index)], x.dtype)


@both
def index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    if index.ndim != 1 or (index._values < 0).any():
        raise IndexError("the index must be a vector with no negative element")
    return made(x._values.take(index._values.astype(np.intp), dim), x.dtype)


@both
def bincount(x: Tensor, *, minlength: int = 0) -> Tensor:
    if x.dtype.rank != 1:
        raise RuntimeError("bincount only supports integers")
    return made(np.bincount(x._values.astype(np.intp), minlength=minlength), int64)


def _joined(join: Any, tensors: Sequence[Tensor], dim: int) -> Tensor:
    dtype = functools.reduce(dtypes.promote_types, [x.dtype for x in tensors])
    return made(join([x.to(dtype)._values for x in tensors], dim), dtype)


@offered("cat concat", method=False)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return _joined(np.concatenate, tensors, dim)


@function
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return _joined(np.stack, tensors, dim)


@method
def repeat(x: Tensor, *sizes: Any) -> Tensor:
    if len(times := integers(sizes)) < x.ndim:
        raise RuntimeError("repeat needs a count for each dimension")
    check_size(x.nbytes * math.prod(times))
    return made(np.tile(x._values, times), x.dtype)


@both
def repeat_interleave(x: Tensor, repeats: Any, dim: int | None = None) -> Tensor:
    return made(np.repeat(x._values, np.asarray(repeats, np.intp), dim), x.dtype)


@both
def flip(x: Tensor, *given: Any, dims: Any = None) -> Tensor:
    dims = integers(given or [dims]) if x.ndim else ()
    return made(np.flip(x._values, dims), x.dtype, [x])


def _offer_triangle(name: str) -> None:
    def triangle(x: Tensor, diagonal: int = 0) -> Tensor:
        if x.ndim < 2:
            raise RuntimeError(f"{name}: the input must have at least 2 dimensions")
        return made(getattr(np, name)(x._values, diagonal), x.dtype)

    offer(name, triangle)


_offer_triangle("triu")
_offer_triangle("tril")
