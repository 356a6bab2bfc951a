"""Functions that work element by element."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from snippets.browser.lacking import NeedsInstallError
from snippets.browser.memory import check_size
from snippets.browser.tensors import dtypes
from snippets.browser.tensors.dtypes import DType, bool_, float32
from snippets.browser.tensors.making import dtype_of, fitting, number
from snippets.browser.tensors.tensor import (
    Tensor,
    both,
    function,
    made,
    offer,
    offered,
    overwrite,
)

erf = np.vectorize(math.erf, otypes=[np.float64])


@function
def result_type(*operands: Any) -> DType:
    """A number, or a tensor with no dimensions, counts only if of a higher kind."""
    tensors = [x for x in operands if isinstance(x, Tensor)]
    groups = (
        [x.dtype for x in tensors if x.ndim],
        [x.dtype for x in tensors if not x.ndim],
        [dtype_of(x) for x in operands if not isinstance(x, Tensor)],
    )
    widest = [
        functools.reduce(dtypes.promote_types, group) for group in groups if group
    ]
    return max(widest, key=lambda dtype: dtype.rank)


def as_float(dtype: DType) -> DType:
    return dtype if dtype.is_floating_point else float32


def _operand(x: Any, dtype: DType, exact: bool) -> np.ndarray:
    """Unless `exact`, a single number keeps the precision of the arithmetic."""
    values = x._values if isinstance(x, Tensor) else np.array(number(x))
    if exact or values.ndim:
        values = dtype.decode(dtype.encode(values))
    return values.astype(dtype.working, copy=False)


def elementwise(compute: Callable[..., Any], gives: str, *operands: Any) -> Tensor:
    """`gives` is "same", "float" or "bool". "exact" first rounds a number."""
    tensors, dtype = (
        [x for x in operands if isinstance(x, Tensor)],
        result_type(*operands),
    )
    if dtype.mantissa in (2, 3) and gives != "bool":
        raise RuntimeError(f"arithmetic is not implemented for {dtype}")
    dtype = as_float(dtype) if gives == "float" else dtype
    shape = np.broadcast_shapes(*(x.shape for x in tensors))
    check_size(math.prod(shape) * dtype.itemsize)
    values = compute(
        *(_operand(x, dtype, gives in ("bool", "exact")) for x in operands)
    )
    return made(values, bool_ if gives == "bool" else dtype, tensors)


def offer_in_place(names: str, body: Callable[..., Tensor]) -> None:
    def in_place(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        result = body(x, *args, **kwargs)
        if result.dtype.rank > x.dtype.rank:
            raise RuntimeError(f"result type {result.dtype} can't be cast to {x.dtype}")
        return overwrite(x, result._values)

    offer(names, functools.wraps(body)(in_place), function=False)


def _offer_unary(name: str, compute: Callable[..., Any], gives: str) -> None:
    def body(x: Tensor) -> Tensor:
        return elementwise(compute, gives, x)

    offer(name, body)
    offer_in_place(f"{name.split()[0]}_", body)


def _offer_binary(names: str, sign: str, compute: Any, gives: str = "same") -> None:
    def body(x: Any, other: Any) -> Tensor:
        return elementwise(compute, gives, x, other)

    def operator(x: Tensor, other: Any) -> Any:
        known = isinstance(other, Tensor | int | float | np.generic)
        return body(x, other) if known else NotImplemented

    name = names.split()[0]
    offer(names, body)
    offer_in_place(
        f"{name}_ " + f"__i{sign}__" * (sign != "" and gives != "bool"), body
    )
    if sign:
        offer(f"{name} __{sign}__", operator, function=False)
        offer(name, body)
        offer(f"__r{sign}__", lambda x, other: body(other, x))


def _whole(compute: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: compute(x) if x.dtype.kind == "f" else x


def _dividing(compute: Callable[..., Any]) -> Callable[..., Any]:
    def divide(x: np.ndarray, y: np.ndarray) -> Any:
        if y.dtype.kind != "f" and not y.all():
            raise RuntimeError("ZeroDivisionError")
        return compute(x, y)

    return divide


def _power(x: np.ndarray, y: np.ndarray) -> Any:
    if y.dtype.kind == "i" and (y < 0).any():
        raise NeedsInstallError("negative powers of integers")
    if not y.ndim and abs(y) == 0.5 and np.isneginf(x).any():
        raise NeedsInstallError("the root of minus infinity")  # it varies by type
    return np.power(x, y)


for _name in "exp exp2 expm1 log log2 log10 log1p sqrt sin cos tan tanh".split():  # noqa: SIM905
    _offer_unary(_name, getattr(np, _name), "float")
for _name in ("isnan", "isinf", "isfinite", "logical_not"):
    _offer_unary(_name, getattr(np, _name), "bool")
for _name in ("floor", "ceil", "trunc", "round"):
    _offer_unary(_name, _whole(getattr(np, _name)), "same")
_offer_unary("rsqrt", lambda x: 1 / np.sqrt(x), "float")
_offer_unary("reciprocal", lambda x: 1 / x, "float")
_offer_unary("sigmoid", lambda x: 1 / (1 + np.exp(-x)), "float")
_offer_unary("erf", erf, "float")
_offer_unary("atan", np.arctan, "float")
_offer_unary("abs __abs__", np.abs, "same")
_offer_unary("neg __neg__", np.negative, "same")
_offer_unary("bitwise_not __invert__", np.invert, "same")
_offer_unary("sign", lambda x: 1 * (x > 0) - (x < 0), "same")
_offer_unary("relu", lambda x: np.where(x < 0, 0, x), "same")
offer("__pos__", lambda x: x)
offer("square", lambda x: x**2)

_offer_binary("add", "add", np.add)
_offer_binary("sub", "sub", np.subtract)
_offer_binary("mul multiply", "mul", np.multiply)
_offer_binary("div true_divide", "truediv", np.divide, "float")
_offer_binary("floor_divide", "floordiv", _dividing(np.floor_divide))
_offer_binary("remainder", "mod", _dividing(np.remainder), "exact")
_offer_binary("fmod", "", _dividing(np.fmod), "exact")
_offer_binary("pow", "pow", _power)
_offer_binary("bitwise_and", "and", np.bitwise_and)
_offer_binary("bitwise_or", "or", np.bitwise_or)
_offer_binary("bitwise_xor", "xor", np.bitwise_xor)
_offer_binary("bitwise_left_shift", "lshift", np.left_shift)
_offer_binary("bitwise_right_shift", "rshift", np.right_shift)
_offer_binary("maximum", "", np.maximum)
_offer_binary("minimum", "", np.minimum)
_offer_binary("logical_and", "", np.logical_and, "bool")
_offer_binary("logical_or", "", np.logical_or, "bool")
# PyTorch makes this one contiguous.
offer("__rpow__", lambda x, base: elementwise(_power, "same", base, x.contiguous()))
for _name, _compute in {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}.items():
    _offer_binary(_name, _name, _compute, "bool")


@offered("clamp clip")
def clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("at least one of 'min' or 'max' must not be None")
    for limit, keep in ((min, np.maximum), (max, np.minimum)):
        if isinstance(limit, int) and x.dtype.rank == 1:
            limits = dtypes.iinfo(x.dtype)
            if not limits.min <= limit <= limits.max:
                raise NeedsInstallError(f"a limit that {x.dtype} cannot hold")
        if limit is not None:
            x = elementwise(keep, "same", x, limit)
    return x


offer_in_place("clamp_", clamp)
offer("clamp_min", lambda x, min: clamp(x, min=min))
offer("clamp_max", lambda x, max: clamp(x, max=max))


@function
def where(condition: Tensor, x: Any, other: Any) -> Tensor:
    if condition.dtype is not bool_:
        raise RuntimeError("where expected condition to be a boolean tensor")
    dtype = result_type(x, other)
    values = (_operand(one, dtype, True) for one in (x, other))
    tensors = [one for one in (condition, x, other) if isinstance(one, Tensor)]
    return made(np.where(condition._values, *values), dtype, tensors)


offer("where", lambda x, condition, other: where(condition, x, other), function=False)


@both
def masked_fill(x: Tensor, mask: Tensor, value: Any) -> Tensor:
    if mask.dtype is not bool_:
        raise RuntimeError("masked_fill only supports boolean masks")
    filler = x.dtype.decode(x.dtype.encode(fitting(value, x.dtype)))
    return made(np.where(mask._values, filler, x._values), x.dtype)


offer_in_place("masked_fill_", masked_fill)


@both
def nan_to_num(
    x: Tensor, nan: float = 0, posinf: Any = None, neginf: Any = None
) -> Any:
    most = dtypes.finfo(as_float(x.dtype)).max
    high, low = most if posinf is None else posinf, -most if neginf is None else neginf
    return made(np.nan_to_num(x._values, True, nan, high, low), x.dtype, [x])


@both
def isclose(
    x: Tensor,
    other: Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> Tensor:
    if x.dtype is not other.dtype:
        raise RuntimeError(f"{x.dtype} did not match {other.dtype}")
    if x.dtype.mantissa in (2, 3):
        raise NeedsInstallError(f"isclose for {x.dtype}")
    close = x == other
    if equal_nan:
        close |= x.isnan() & other.isnan()
    a, b = (one.to(as_float(x.dtype)) for one in (x, other))
    error = (a - b).abs()
    close |= error.isfinite() & (error <= atol + (rtol * b).abs())
    return close


@both
def allclose(x: Tensor, other: Tensor, *args: Any, **kwargs: Any) -> bool:
    return bool(isclose(x, other, *args, **kwargs)._values.all())


@both
def equal(x: Tensor, other: Tensor) -> bool:
    return x.shape == other.shape and bool(x.eq(other)._values.all())
