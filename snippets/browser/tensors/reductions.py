"""Sums, extremes, orders and products. Floats are added up in float64."""

import collections
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from snippets.browser.lacking import NeedsInstallError
from snippets.browser.memory import check_size
from snippets.browser.tensors import dtypes
from snippets.browser.tensors.arithmetic import as_float
from snippets.browser.tensors.dtypes import DType, int64
from snippets.browser.tensors.layouts import axis, integers
from snippets.browser.tensors.tensor import Tensor, both, function, made, offer, offered

Found = collections.namedtuple("Found", "values indices")


def wide(x: Tensor) -> np.ndarray:
    return x._values.astype(np.float64 if x.dtype.is_floating_point else np.int64)


def floats(x: Tensor) -> np.ndarray:
    if not x.dtype.is_floating_point and x.shape.numel():
        raise RuntimeError(f"the input must be a floating point type, not {x.dtype}")
    return x._values.astype(np.float64)


def _dims(x: Tensor, dim: Any) -> Any:
    dims = () if dim is None else tuple(axis(d, x.ndim) for d in integers([dim]))
    return dims if dims and x.ndim else None


def _summed(x: Tensor, dtype: DType | None) -> tuple[np.ndarray, DType]:
    dtype = dtype or (x.dtype if x.dtype.is_floating_point else int64)
    return wide(x.to(dtype)), dtype


def _offer_total(name: str) -> None:
    def total(
        x: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
    ) -> Tensor:
        values, dtype = _summed(x, dtype)
        return made(getattr(np, name)(values, _dims(x, dim), keepdims=keepdim), dtype)

    def running(x: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
        values, dtype = _summed(x, dtype)
        return made(getattr(np, f"cum{name}")(values, dim).reshape(x.shape), dtype)

    offer(name, total)
    offer(f"cum{name}", running)


def _offer_plain(name: str, reduce: Any, gives: Callable[[DType], DType]) -> None:
    def body(x: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
        return made(reduce(x._values, _dims(x, dim), keepdims=keepdim), gives(x.dtype))

    offer(name, body)


def _offer_extreme(name: str) -> None:
    def index(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        dim = dim if x.ndim else None
        return made(getattr(np, f"arg{name}")(x._values, dim, keepdims=keepdim), int64)

    def extreme(x: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
        if isinstance(dim, Tensor):
            return getattr(x, f"{name}imum")(dim)
        values = getattr(x, f"a{name}")(dim, keepdim)
        return values if dim is None else Found(values, index(x, dim, keepdim))

    _offer_plain(f"a{name}", getattr(np, name), lambda dtype: dtype)
    offer(f"arg{name}", index)
    offer(name, extreme)


def _truth(dtype: DType) -> DType:
    return dtype if dtype is dtypes.uint8 else dtypes.bool_


_offer_total("sum")
_offer_total("prod")
_offer_extreme("max")
_offer_extreme("min")
_offer_plain("all", np.all, _truth)
_offer_plain("any", np.any, _truth)
_offer_plain("count_nonzero", np.count_nonzero, lambda dtype: int64)


def _mean(values: np.ndarray, dims: Any, keepdim: bool, less: float = 0) -> Any:
    count = math.prod(values.shape[d] for d in dims or range(values.ndim))
    return values.sum(dims, keepdims=keepdim) / np.float64(max(count - less, 0))


@both
def mean(
    x: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    x = x.to(dtype=dtype)
    return made(_mean(floats(x), _dims(x, dim), keepdim), x.dtype)


def _offer_spread(name: str, power: float) -> None:
    def spread(
        x: Tensor,
        dim: Any = None,
        unbiased: bool = True,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Tensor:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        values, dims = floats(x), _dims(x, dim)
        squares = (values - _mean(values, dims, True)) ** 2
        less = unbiased if correction is None else correction
        return made(_mean(squares, dims, keepdim, less) ** power, x.dtype)

    offer(name, spread)


_offer_spread("var", 1)
_offer_spread("std", 0.5)


@both
def norm(x: Tensor, p: Any = 2, dim: Any = None, keepdim: bool = False) -> Tensor:
    sizes, dims, p = np.abs(floats(x)), _dims(x, dim), 2 if p == "fro" else p
    if p == math.inf:
        return made(sizes.max(dims, keepdims=keepdim), x.dtype)
    if p not in (1, 2):
        raise NeedsInstallError(f"the norm of order {p}")
    return made((sizes**p).sum(dims, keepdims=keepdim) ** (1 / p), x.dtype)


@both
def logsumexp(x: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    values, dims = wide(x).astype(np.float64), _dims(x, dim)
    top = values.max(dims, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    total = np.log(np.exp(values - top).sum(dims, keepdims=keepdim))
    return made(total + top.reshape(np.shape(total)), as_float(x.dtype))


def log_shares(values: np.ndarray, dims: Any) -> np.ndarray:
    values = values - values.max(dims, keepdims=True, initial=-np.inf)
    return values - np.log(np.exp(values).sum(dims, keepdims=True))


@both
def log_softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    x = x.to(dtype=dtype)
    return made(log_shares(floats(x), _dims(x, int(dim))), x.dtype)


@both
def softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    x = x.to(dtype=dtype)
    return made(np.exp(log_shares(floats(x), _dims(x, int(dim)))), x.dtype)


@both
def sort(
    x: Tensor, dim: int = -1, descending: bool = False, stable: bool = True
) -> Any:
    if not x.ndim:
        raise NeedsInstallError("the order of a tensor with no dimensions")
    values = x._values
    if descending:  # equal elements keep their order here too
        backwards = np.argsort(np.flip(values, dim), dim, stable=True)
        order = x.shape[dim] - 1 - np.flip(backwards, dim)
    else:
        order = np.argsort(values, dim, stable=True)
    in_order = np.take_along_axis(values, order, dim)
    return Found(made(in_order, x.dtype, [x]), made(order, int64, [x]))


@both
def argsort(
    x: Tensor, dim: int = -1, descending: bool = False, stable: Any = True
) -> Any:
    return sort(x, dim, descending).indices


@both
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True) -> Found:
    """Among equal values, PyTorch promises no order."""
    return Found(*(one.narrow(dim, 0, k).contiguous() for one in sort(x, dim, largest)))


@both
def unique(x: Tensor) -> Tensor:
    return made(np.unique(x._values, equal_nan=False), x.dtype)


@both
def diff(x: Tensor, *, dim: int = -1) -> Tensor:
    n = max(x.shape[dim] - 1, 0)
    later, earlier = x.narrow(dim, x.shape[dim] - n, n), x.narrow(dim, 0, n)
    return later - earlier if x.dtype.rank else later ^ earlier


def _same_type(*tensors: Tensor) -> DType:
    if len({x.dtype for x in tensors}) != 1:
        kinds = " and ".join(str(x.dtype) for x in tensors)
        raise RuntimeError(f"expected operands of the same dtype, but got {kinds}")
    if (dtype := tensors[0].dtype).mantissa in (2, 3) or not dtype.rank:
        raise NeedsInstallError(f"a product of {dtype}")
    return dtype


@offered("matmul __matmul__")
def matmul(a: Tensor, b: Tensor) -> Tensor:
    dtype = _same_type(a, b)
    if a.ndim > 1 and b.ndim > 1:
        batch = math.prod(np.broadcast_shapes(a.shape[:-2], b.shape[:-2]))
        check_size(batch * a.shape[-2] * b.shape[-1] * dtype.itemsize)
    return made(wide(a) @ wide(b), dtype)


def _offer_product(name: str, *ranks: int) -> None:
    def product(a: Tensor, b: Tensor) -> Tensor:
        if (a.ndim, b.ndim) != ranks or a.shape[:-2] != b.shape[:-2]:
            raise RuntimeError(f"{name} cannot take {a.shape} and {b.shape}")
        return matmul(a, b)

    offer(name, product)


_offer_product("dot", 1, 1)
_offer_product("mv", 2, 1)
_offer_product("mm", 2, 2)
_offer_product("bmm", 3, 3)


@both
def outer(a: Tensor, b: Tensor) -> Tensor:
    if (a.ndim, b.ndim) != (1, 1):
        raise RuntimeError("outer expects two vectors")
    return a.unsqueeze(1) * b


@function
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """The values alone are PyTorch's: its strides follow from its plan of products."""
    return made(np.einsum(equation, *map(wide, operands)), _same_type(*operands))
