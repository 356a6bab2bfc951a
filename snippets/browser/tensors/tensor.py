"""The tensor itself, and the way in which a function becomes part of `torch`."""

import functools
import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from snippets.browser.lacking import MissingNameError, NeedsInstallError
from snippets.browser.memory import Storage, check_size
from snippets.browser.tensors import devices, dtypes, layouts
from snippets.browser.tensors.dtypes import DType
from snippets.browser.tensors.layouts import Dims, Size

GRADIENTS = "gradients"


class Tensor:
    """A view of a storage. The other modules of this package add its methods."""

    __array_priority__ = 1000
    grad = grad_fn = None
    is_leaf = True
    layout = "torch.strided"
    is_meta = is_sparse = is_nested = False

    _storage: Storage
    _strides: Dims
    _start: int
    dtype: DType
    shape: Size

    def __init__(self, *args: Any) -> None:
        raise NeedsInstallError("torch.Tensor(...), but only torch.tensor(...)")

    def __getattr__(self, name: str) -> Any:
        raise MissingNameError(f"Tensor.{name}")

    def __hash__(self) -> int:
        return id(self)

    @property
    def requires_grad(self) -> bool:
        return False

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        refuse_gradient(wanted)

    @property
    def device(self) -> devices.Device:
        return self._storage.device or devices.CPU

    @property
    def _version(self) -> int:
        return self._storage.version

    @property
    def _stored(self) -> np.ndarray:
        """The elements in place, to read or to write."""
        if 0 in self.shape:
            return np.zeros(self.shape, self.dtype.stored)
        size, data = self.dtype.itemsize, self._storage.data
        steps = [
            step * size * (n > 1)
            for n, step in zip(self.shape, self._strides, strict=True)
        ]
        return np.ndarray(
            self.shape, self.dtype.stored, data, self._start * size, steps
        )

    @property
    def _values(self) -> np.ndarray:
        """The elements as numbers, to read."""
        return self.dtype.decode(self._stored)


def refuse_gradient(wanted: bool = True) -> None:
    if wanted:
        raise NeedsInstallError(GRADIENTS)


def over(
    storage: Storage, dtype: DType, shape: Sequence[int], strides: Any, start: int = 0
) -> Tensor:
    tensor = object.__new__(Tensor)
    tensor._storage, tensor.dtype, tensor._start = storage, dtype, int(start)
    tensor.shape, tensor._strides = Size(map(int, shape)), tuple(map(int, strides))
    if min((*shape, *strides, start)) < 0:
        raise RuntimeError("a size, a stride or an offset is negative")
    span = layouts.span(tensor.shape, tensor._strides)
    if span and (start + span) * dtype.itemsize > storage.nbytes():
        raise RuntimeError("the view is out of bounds for its storage")
    return tensor


def view_of(x: Tensor, shape: Sequence[int], strides: Any, skip: int = 0) -> Tensor:
    return over(x._storage, x.dtype, shape, strides, x._start + skip)


def allocate(shape: Dims, dtype: DType, strides: Dims | None = None) -> Tensor:
    if min(shape, default=0) < 0:
        raise RuntimeError(f"Trying to create tensor with negative dimension: {shape}")
    strides = layouts.packed(shape) if strides is None else strides
    storage = Storage.of_size(layouts.span(shape, strides) * dtype.itemsize)
    return over(storage, dtype, shape, strides)


def made(values: Any, dtype: DType, like: Sequence[Tensor] = ()) -> Tensor:
    """A new tensor that holds `values`, with its strides in the order of `like`'s."""
    shape = np.shape(values)
    check_size(math.prod(shape) * dtype.itemsize)
    steps = [layouts.broadcast(x.shape, x._strides, shape) for x in like]
    result = allocate(shape, dtype, layouts.like(shape, steps))
    result._stored[...] = dtype.encode(values)
    return result


def overwrite(x: Tensor, values: Any) -> Tensor:
    if any(n > 1 and not step for n, step in zip(x.shape, x._strides, strict=True)):
        raise RuntimeError("several elements of the written tensor share one address")
    layouts.broadcast(np.shape(values), np.shape(values), x.shape)
    x._stored[...] = x.dtype.encode(values)
    x._storage.version += 1
    return x


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from tensors_in(item)


class TorchFunctionMode:
    """Sees each call of a function or a method, as PyTorch's does."""

    def __enter__(self) -> Self:
        MODES.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        MODES.pop()

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        raise NotImplementedError


MODES: list[TorchFunctionMode] = []
FUNCTIONS: dict[str, Any] = {}


def public(name: str, body: Callable[..., Any]) -> Callable[..., Any]:
    """`body` as a script calls it: through any mode, and with a clear refusal."""

    @functools.wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        if MODES:
            mode = MODES.pop()
            try:
                return mode.__torch_function__(call, (), args, kwargs)
            finally:
                MODES.append(mode)
        if "axis" in kwargs:
            kwargs["dim"] = kwargs.pop("axis")
        try:
            with np.errstate(all="ignore"):
                result = body(*args, **kwargs)
        except TypeError:
            try:
                inspect.signature(body).bind(*args, **kwargs)
            except TypeError as error:
                raise NeedsInstallError(f"this form of {name} ({error})") from None
            raise
        except ValueError as error:  # NumPy's word for shapes that do not fit
            raise RuntimeError(f"{name}: {error}") from None
        for new in tensors_in(result):
            if not new._storage.device:
                given = [x.device for x in tensors_in([args, [*kwargs.values()]])]
                new._storage.device = max(given, key=str, default=devices.CPU)
        return result

    call.__name__ = name
    return call


def offer(
    names: str, body: Callable[..., Any], function: bool = True, method: bool = True
) -> None:
    """Make `body` a function of `torch` and a method, under each of `names`."""
    call = public(names.split()[0], body)
    for name in names.split():
        if function and not name.endswith("_"):
            FUNCTIONS[name] = call
        if method:
            setattr(Tensor, name, call)


def offered(names: str = "", **where: bool) -> Callable[[Any], Any]:
    """The same as a decorator. By default the name is the function's own."""

    def decorate(body: Callable[..., Any]) -> Callable[..., Any]:
        offer(names or body.__name__, body, **where)
        return body

    return decorate


both, method, function = offered(), offered(function=False), offered(method=False)


def attribute(name: str, body: Callable[[Tensor], Any]) -> None:
    setattr(Tensor, name, property(body))


def lacks(what: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NeedsInstallError(what)

    return refuse


def as_dtype(dtype: Any, default: DType) -> DType:
    """A `dtype=` argument, which may be None or one of Python's types."""
    dtype = dtypes.OF_PYTHON.get(dtype, dtype or default)
    if not isinstance(dtype, DType):
        raise TypeError(f"dtype must be a torch.dtype, not {dtype!r}")
    return dtype
