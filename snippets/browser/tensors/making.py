"""New tensors, copies and casts, and the way back to Python's numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from snippets.browser.lacking import NeedsInstallError
from snippets.browser.memory import Storage, check_size
from snippets.browser.tensors import devices, dtypes, layouts
from snippets.browser.tensors.devices import settings
from snippets.browser.tensors.dtypes import DType, float32, int64
from snippets.browser.tensors.layouts import integers
from snippets.browser.tensors.tensor import (
    Tensor,
    allocate,
    as_dtype,
    both,
    function,
    made,
    method,
    offer,
    offered,
    over,
    overwrite,
    refuse_gradient,
)

CONTIGUOUS, PRESERVE = "torch.contiguous_format", "torch.preserve_format"


def placed(
    x: Tensor, device: Any = None, requires_grad: bool = False, **others: Any
) -> Tensor:
    """Apply the options that every maker of tensors has."""
    refuse_gradient(requires_grad)
    for name in others.keys() - {"pin_memory"}:
        raise NeedsInstallError(f"the option {name}=")
    x._storage.device = settings.device if device is None else devices.named(device)
    return x


def number(value: Any) -> Any:
    """One of Python's numbers, for a value that may be NumPy's or a tensor."""
    value = value.item() if isinstance(value, Tensor | np.generic) else value
    if not isinstance(value, int | float):
        raise TypeError(f"expected a number or a tensor, not a {type(value).__name__}")
    return value


def dtype_of(value: Any) -> DType:
    if isinstance(value := number(value), float):
        return float32
    return dtypes.bool_ if isinstance(value, bool) else int64


def fitting(value: Any, dtype: DType) -> Any:
    """`value`, which is to fill a tensor."""
    value = number(value)
    if dtype.rank and not (dtype.is_floating_point and not math.isfinite(value)):
        limits = dtypes.finfo(dtype) if dtype.rank == 2 else dtypes.iinfo(dtype)
        if not (limits.min or -limits.max) <= value <= limits.max:  # unsigned, it wraps
            raise RuntimeError(
                f"{value} cannot be converted to {dtype} without overflow"
            )
    return value


def strides_like(x: Tensor, memory_format: str = PRESERVE) -> layouts.Dims:
    if memory_format == CONTIGUOUS:
        return layouts.packed(x.shape)
    if layouts.is_dense(x.shape, x._strides):
        return x._strides
    return layouts.like(x.shape, [x._strides])


def blank(x: Tensor) -> Tensor:
    """As PyTorch does, mark what is empty if the deterministic mode is on."""
    if settings.deterministic and x.dtype.rank:
        fill_(x, math.nan if x.dtype.rank == 2 else dtypes.iinfo(x.dtype).max)
    return fill_(x, True) if settings.deterministic and not x.dtype.rank else x


@method
def fill_(x: Tensor, value: Any) -> Tensor:
    x._stored[...] = x.dtype.encode(fitting(value, x.dtype))
    x._storage.version += 1
    return x


def offer_maker(
    name: str, fill: Callable[..., Tensor], on_tensors: bool = True
) -> None:
    """Offer NAME, NAME_like and new_NAME. `fill` also takes any generator."""

    def finish(x: Tensor, generator: Any = None, **options: Any) -> Tensor:
        return placed(fill(x, generator) if generator else fill(x), **options)

    def plain(*shape: Any, size: Any = None, dtype: Any = None, **rest: Any) -> Tensor:
        shape = integers(shape if size is None else [size])
        rest.pop("memory_format", None)
        return finish(allocate(shape, as_dtype(dtype, float32)), **rest)

    def like(
        x: Tensor, *, dtype: Any = None, memory_format: str = PRESERVE, **rest: Any
    ) -> Tensor:
        strides = strides_like(x, memory_format)
        new = allocate(x.shape, as_dtype(dtype, x.dtype), strides)
        return finish(new, **{"device": x.device, **rest})

    def new(x: Tensor, *shape: Any, dtype: Any = None, **rest: Any) -> Tensor:
        return plain(*shape, dtype=dtype or x.dtype, **{"device": x.device, **rest})

    offer(name, plain, method=False)
    offer(f"{name}_like", like, method=False)
    offer(f"new_{name}", new, function=False, method=on_tensors)


offer_maker("empty", blank)
offer_maker("zeros", lambda x: x)
offer_maker("ones", lambda x: fill_(x, 1))
offer("zero_", lambda x: fill_(x, 0))


@function
def empty_strided(size: Any, stride: Any, *, dtype: Any = None, **rest: Any) -> Tensor:
    new = allocate(tuple(size), as_dtype(dtype, float32), tuple(stride))
    return placed(blank(new), **rest)


@method
def new_empty_strided(x: Tensor, size: Any, stride: Any, **rest: Any) -> Tensor:
    return empty_strided(size, stride, **{"dtype": x.dtype, "device": x.device, **rest})


@function
def full(size: Any, fill_value: Any, *, dtype: Any = None, **rest: Any) -> Tensor:
    new = allocate(integers([size]), as_dtype(dtype, dtype_of(fill_value)))
    return placed(fill_(new, fill_value), **rest)


@function
def full_like(x: Tensor, fill_value: Any, *, dtype: Any = None, **rest: Any) -> Tensor:
    strides = strides_like(x, rest.pop("memory_format", PRESERVE))
    new = allocate(x.shape, as_dtype(dtype, x.dtype), strides)
    return placed(fill_(new, fill_value), **{"device": x.device, **rest})


@method
def new_full(x: Tensor, size: Any, fill_value: Any, **rest: Any) -> Tensor:
    return full(size, fill_value, **{"dtype": x.dtype, "device": x.device, **rest})


@function
def tensor(data: Any, *, dtype: Any = None, **rest: Any) -> Tensor:
    if isinstance(data, np.ndarray | np.generic):
        data = from_numpy(np.array(data))
    if isinstance(data, Tensor):
        new = _copy(data, as_dtype(dtype, data.dtype))
        return placed(new, **{"device": data.device, **rest})
    found: set[DType] = set()

    def plain(item: Any) -> Any:
        if isinstance(item, list | tuple | range | np.ndarray):
            return [plain(part) for part in item]
        if isinstance(item, np.generic):
            found.add(dtypes.of_numpy(item.dtype))
        else:
            found.add(item.dtype if isinstance(item, Tensor) else dtype_of(item))
        return number(item)

    values, widest = plain(data), dtypes.bool_ if found else float32
    for one in found:
        widest = dtypes.promote_types(widest, one) if len(found) > 1 else one
    dtype = as_dtype(dtype, widest)
    return placed(made(np.array(values, dtype.working), dtype), **rest)


@function
def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    data = from_numpy(data) if isinstance(data, np.ndarray) else data
    if isinstance(data, Tensor):
        return to(data, dtype=dtype, device=device)
    return tensor(data, dtype=dtype, device=device)


@method
def new_tensor(x: Tensor, data: Any, **rest: Any) -> Tensor:
    return tensor(data, **{"dtype": x.dtype, "device": x.device, **rest})


@function
def from_numpy(array: np.ndarray) -> Tensor:
    dtype, size = dtypes.of_numpy(array.dtype), array.itemsize
    strides = tuple(step // size for step in array.strides)
    if min(strides, default=0) < 0:
        raise RuntimeError("tensors with negative strides are not supported")
    span = layouts.span(array.shape, strides)
    flat = np.lib.stride_tricks.as_strided(array, (span,), (size,))
    shared = over(Storage(flat.view(np.uint8)), dtype, array.shape, strides)
    return placed(shared, "cpu")


@function
def arange(
    start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None, **rest: Any
) -> Tensor:
    start, end = (0, start) if end is None else (start, end)
    start, end, step = map(number, (start, end, step))
    dtype = as_dtype(dtype, dtype_of(start + end + step))
    if dtype.rank < 2 and dtype_of(start + end + step).rank == 2:
        raise NeedsInstallError("an arange of integers between floats")
    if not step or (end - start) * step < 0:
        raise RuntimeError("upper bound and lower bound inconsistent with step sign")
    count = math.ceil((end - start) / step)
    check_size(count * dtype.itemsize)
    return placed(made(start + step * np.arange(count, dtype=np.int64), dtype), **rest)


@function
def linspace(
    start: Any, end: Any, steps: int, *, dtype: Any = None, **rest: Any
) -> Any:
    if not (dtype := as_dtype(dtype, float32)).is_floating_point:
        raise NeedsInstallError("a linspace of integers")
    check_size(steps * dtype.itemsize)
    return placed(made(np.linspace(number(start), number(end), steps), dtype), **rest)


@function
def eye(n: int, m: int | None = None, *, dtype: Any = None, **rest: Any) -> Tensor:
    new = allocate((n, n if m is None else m), as_dtype(dtype, float32))
    fill_(new.diagonal(), 1)
    return placed(new, **rest)


def _copy(x: Tensor, dtype: DType, memory_format: str = PRESERVE) -> Tensor:
    new = allocate(x.shape, dtype, strides_like(x, memory_format))
    new._stored[...] = x._stored if dtype is x.dtype else dtype.encode(x._values)
    return new


@both
def clone(x: Tensor, *, memory_format: str = PRESERVE) -> Tensor:
    return _copy(x, x.dtype, memory_format)


@method
def contiguous(x: Tensor) -> Tensor:
    return x if x.is_contiguous() else _copy(x, x.dtype, CONTIGUOUS)


@method
def copy_(x: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return overwrite(x, source._values)


@method
def to(
    x: Tensor,
    *targets: Any,
    dtype: Any = None,
    device: Any = None,
    copy: bool = False,
    non_blocking: bool = False,
) -> Tensor:
    for target in targets:
        if isinstance(target, Tensor):
            dtype, device = target.dtype, target.device
        elif isinstance(target, DType | type):
            dtype = target
        elif isinstance(target, bool):
            raise NeedsInstallError("this form of to")
        else:
            device = target
    dtype = as_dtype(dtype, x.dtype)
    device = x.device if device is None else devices.named(device)
    if (dtype, device, copy) == (x.dtype, x.device, False):
        return x
    return placed(_copy(x, dtype), device)


def _offer_cast(name: str, target: Any) -> None:
    offer(name, lambda x: to(x, target), function=False)


for _name, _target in {
    **dtypes.NICKNAMES,
    "bfloat16": dtypes.bfloat16,
    "bool": dtypes.bool_,
    "byte": dtypes.uint8,
    "char": dtypes.int8,
    "cpu": "cpu",
    "cuda": "cuda",
}.items():
    _offer_cast(_name, _target)
offer("type_as", lambda x, other: to(x, other), function=False)
offer("tolist", lambda x: x._values.tolist(), function=False)
offer("__float__", lambda x: float(x.item()))
offer("__int__", lambda x: int(x.item()))


@method
def item(x: Tensor) -> Any:
    if (n := x.shape.numel()) != 1:
        raise RuntimeError(f"a Tensor with {n} elements cannot be converted to Scalar")
    return x._values.item()


@method
def __bool__(x: Tensor) -> bool:
    if x.shape.numel() != 1:
        raise RuntimeError(
            "Boolean value of Tensor with more than one value is ambiguous"
        )
    return bool(item(x))


@method
def __index__(x: Tensor) -> int:
    if x.shape.numel() != 1 or x.dtype.is_floating_point:
        raise TypeError("only an integer tensor of one element can be an index")
    return int(item(x))


@offered("numpy", function=False)
def to_numpy(x: Tensor, *, force: bool = False) -> np.ndarray:
    if x.dtype.is_bits:
        raise TypeError(f"NumPy has no {x.dtype}")
    return x._stored


@method
def __array__(x: Tensor, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
    return np.array(to_numpy(x), dtype, copy=copy)
