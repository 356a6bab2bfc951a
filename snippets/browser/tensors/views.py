"""What a tensor tells of itself, and the views of it."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from snippets.browser.memory import Storage
from snippets.browser.tensors import layouts
from snippets.browser.tensors.dtypes import DType
from snippets.browser.tensors.layouts import axis, integers
from snippets.browser.tensors.tensor import (
    GRADIENTS,
    Tensor,
    attribute,
    both,
    function,
    lacks,
    made,
    method,
    offer,
    offered,
    over,
    refuse_gradient,
    view_of,
)

attribute("ndim", lambda x: len(x.shape))
attribute("itemsize", lambda x: x.dtype.itemsize)
attribute("nbytes", lambda x: x.shape.numel() * x.dtype.itemsize)
attribute("is_cuda", lambda x: x.device.type == "cuda")
attribute("is_cpu", lambda x: x.device.type == "cpu")
attribute("data", lambda x: x.detach())
attribute("T", lambda x: x.permute([*reversed(range(x.ndim))]))
attribute("mT", lambda x: x.transpose(-2, -1) if x.ndim else x)

offer("numel", lambda x: x.shape.numel())
offer("is_floating_point", lambda x: x.dtype.is_floating_point)
offer("is_complex", lambda x: False)
offer("detach", lambda x: view_of(x, x.shape, x._strides))
offer("backward", lacks(GRADIENTS), function=False)
_METHODS: dict[str, Any] = {
    "dim ndimension": lambda x: x.ndim,
    "nelement": lambda x: x.shape.numel(),
    "element_size": lambda x: x.dtype.itemsize,
    "storage_offset": lambda x: x._start,
    "untyped_storage": lambda x: x._storage,
    "data_ptr": lambda x: x._storage.data_ptr() + x._start * x.dtype.itemsize,
    "is_contiguous": lambda x: layouts.is_contiguous(x.shape, x._strides),
    "size": lambda x, dim=None: x.shape if dim is None else x.shape[axis(dim, x.ndim)],
    "view_as": lambda x, other: x.view(other.shape),
    "reshape_as": lambda x, other: x.reshape(other.shape),
    "expand_as": lambda x, other: x.expand(other.shape),
}
for _name, _body in _METHODS.items():
    offer(_name, _body, function=False)


@method
def stride(x: Tensor, dim: int | None = None) -> Any:
    return x._strides if dim is None else x._strides[axis(dim, x.ndim)]


@method
def requires_grad_(x: Tensor, requires_grad: bool = True) -> Tensor:
    refuse_gradient(requires_grad)
    return x


@method
def __len__(x: Tensor) -> int:
    if not x.ndim:
        raise TypeError("len() of a 0-d tensor")
    return x.shape[0]


@method
def __iter__(x: Tensor) -> Iterator[Tensor]:
    return (select(x, 0, i) for i in range(__len__(x)))


@method
def set_(x: Tensor, storage: Storage, start: int, size: Any, stride: Any) -> Tensor:
    vars(x).update(vars(over(storage, x.dtype, size, stride, start)))
    return x


@both
def as_strided(x: Tensor, size: Any, stride: Any, storage_offset: Any = None) -> Tensor:
    start = x._start if storage_offset is None else storage_offset
    return over(x._storage, x.dtype, size, stride, start)


@method
def view(x: Tensor, *shape: Any) -> Tensor:
    if shape and isinstance(shape[0], DType):
        return _reinterpret(x, shape[0])
    to = layouts.inferred(integers(shape), x.shape.numel())
    if (strides := layouts.viewed(x.shape, x._strides, to)) is None:
        raise RuntimeError(
            "view size is not compatible with input tensor's size and stride. Use "
            ".reshape(...) instead."
        )
    return view_of(x, to, strides)


def _reinterpret(x: Tensor, dtype: DType) -> Tensor:
    old, new = x.dtype.itemsize, dtype.itemsize
    if old == new:
        return over(x._storage, dtype, x.shape, x._strides, x._start)
    counts = [*x._strides[:-1], x._start, *x.shape[-1:]]
    if x._strides[-1:] != (1,) or any(count * old % new for count in counts):
        raise RuntimeError(f"the last dimension cannot be viewed as {dtype}")
    *strides, start, last = (count * old // new for count in counts)
    return over(x._storage, dtype, (*x.shape[:-1], last), (*strides, 1), start)


@both
def reshape(x: Tensor, *shape: Any) -> Tensor:
    to = layouts.inferred(integers(shape), x.shape.numel())
    if layouts.viewed(x.shape, x._strides, to) is None:
        x = made(x._values, x.dtype)
    return view(x, to)


@both
def flatten(x: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    first, end = axis(start_dim, x.ndim), axis(end_dim, x.ndim) + 1
    if first >= end:
        raise RuntimeError("start_dim cannot come after end_dim")
    merged = math.prod(x.shape[first:end])
    return reshape(x, (*x.shape[:first], merged, *x.shape[end:]))


@both
def unflatten(x: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    dim = axis(dim, x.ndim)
    parts = layouts.inferred(tuple(sizes), x.shape[dim])
    return view(x, (*x.shape[:dim], *parts, *x.shape[dim + 1 :]))


def _with_dims(x: Tensor, dims: Sequence[int], skip: int = 0) -> Tensor:
    return view_of(x, [x.shape[d] for d in dims], [x._strides[d] for d in dims], skip)


@both
def permute(x: Tensor, *dims: Any) -> Tensor:
    order = [axis(dim, x.ndim) for dim in integers(dims)]
    if sorted(order) != [*range(x.ndim)]:
        raise RuntimeError(f"{order} is not an order of {x.ndim} dimensions")
    return _with_dims(x, order)


@offered("transpose swapaxes")
def transpose(x: Tensor, dim0: int, dim1: int) -> Tensor:
    a, b = axis(dim0, x.ndim), axis(dim1, x.ndim)
    return _with_dims(x, [{a: b, b: a}.get(dim, dim) for dim in range(x.ndim)])


@both
def t(x: Tensor) -> Tensor:
    if x.ndim > 2:
        raise RuntimeError("t() expects a tensor with <= 2 dimensions")
    return x.T


@both
def unsqueeze(x: Tensor, dim: int) -> Tensor:
    dim, shape, strides = axis(dim, x.ndim + 1), [*x.shape], [*x._strides]
    strides.insert(dim, shape[dim] * strides[dim] if dim < x.ndim else 1)
    shape.insert(dim, 1)
    return view_of(x, shape, strides)


@both
def squeeze(x: Tensor, dim: Any = None) -> Tensor:
    dims = range(x.ndim) if dim is None else [axis(d, x.ndim) for d in integers([dim])]
    return _with_dims(x, [d for d, n in enumerate(x.shape) if n != 1 or d not in dims])


@offered("expand broadcast_to", function=False)
def expand(x: Tensor, *sizes: Any) -> Tensor:
    wanted = integers(sizes)
    own = [-1] * (len(wanted) - x.ndim) + [*x.shape]
    to = tuple(a if b == -1 else b for a, b in zip(own, wanted, strict=True))
    return view_of(x, to, layouts.broadcast(x.shape, x._strides, to))


@function
def broadcast_shapes(*shapes: Any) -> layouts.Size:
    return layouts.Size(np.broadcast_shapes(*shapes))


@function
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = broadcast_shapes(*(x.shape for x in tensors))
    return tuple(expand(x, shape) for x in tensors)


@both
def select(x: Tensor, dim: int, index: int) -> Tensor:
    dim = axis(dim, x.ndim)
    if not -(size := x.shape[dim]) <= index < size:
        raise IndexError(
            f"index {index} is out of bounds for dimension {dim} with size {size}"
        )
    others = [d for d in range(x.ndim) if d != dim]
    return _with_dims(x, others, index % size * x._strides[dim])


def sliced(x: Tensor, dim: int, part: slice) -> Tensor:
    start, stop, step = part.indices(x.shape[dim])
    if step <= 0:
        raise RuntimeError("step must be greater than zero")
    shape, strides = [*x.shape], [*x._strides]
    shape[dim], strides[dim] = len(range(start, stop, step)), strides[dim] * step
    return view_of(x, shape, strides, start * x._strides[dim])


@both
def narrow(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    dim = axis(dim, x.ndim)
    start += x.shape[dim] * (start < 0)
    if not 0 <= start <= start + length <= x.shape[dim]:
        raise RuntimeError(f"start + length exceeds dimension size ({x.shape[dim]})")
    return sliced(x, dim, slice(start, start + length))


@both
def diagonal(x: Tensor) -> Tensor:
    shape, (down, across, *rest) = x.shape, x._strides
    return view_of(x, (*shape[2:], min(shape[:2])), (*rest, down + across))


@both
def unbind(x: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    return tuple(select(x, dim, i) for i in range(x.shape[dim]))


@both
def split(x: Tensor, sizes: Any, dim: int = 0) -> tuple[Tensor, ...]:
    n = x.shape[dim]
    if isinstance(sizes, int):
        sizes = [min(sizes, n - start) for start in range(0, n, sizes)] or [0]
    if sum(sizes) != n:
        raise RuntimeError(f"the sizes {sizes} do not add up to {n}")
    ends = zip(itertools.accumulate(sizes), sizes, strict=True)
    return tuple(narrow(x, dim, end - size, size) for end, size in ends)


@both
def chunk(x: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    return split(x, -(-x.shape[dim] // chunks) or [0] * chunks, dim)


@both
def tensor_split(x: Tensor, sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    if isinstance(sections, int):
        each, more = divmod(x.shape[dim], sections)
        return split(x, [each + (i < more) for i in range(sections)], dim)
    parts = itertools.starmap(slice, itertools.pairwise([0, *sections, None]))
    return tuple(sliced(x, axis(dim, x.ndim), part) for part in parts)
