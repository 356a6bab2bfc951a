"""Random tensors. A seed gives the draws that it gives PyTorch on a CPU."""

import math
from typing import Any, Self

import numpy as np

from snippets.browser.lacking import NeedsInstallError
from snippets.browser.tensors import dtypes
from snippets.browser.tensors.layouts import integers
from snippets.browser.tensors.making import offer_maker, placed
from snippets.browser.tensors.tensor import (
    Tensor,
    allocate,
    as_dtype,
    function,
    made,
    method,
    overwrite,
)

BATCH = 16  # normal draws are made this many at a time


class Generator:
    """`torch.Generator`: the Mersenne Twister, which NumPy has too."""

    def __init__(self, device: Any = "cpu") -> None:
        self.manual_seed(67280421310721)

    def manual_seed(self, seed: int) -> Self:
        self._seed, self._spare = seed, list[float]()
        self._twister = np.random.RandomState(seed % 2**32)
        return self

    def initial_seed(self) -> int:
        return self._seed

    def bits(self, n: int, wide: bool = False) -> np.ndarray:
        """Draws of 32 bits, or of 64."""
        words = self._twister.randint(2**32, size=n << wide, dtype=np.uint32)
        long = words.astype(np.uint64)
        return long[::2] << 32 | long[1::2] if wide else long

    def fractions(self, n: int, digits: int) -> np.ndarray:
        return (self.bits(n, digits > 32) & 2**digits - 1) / 2**digits

    def normal(self) -> float:
        """One draw. They come in pairs."""
        if self._spare:
            return self._spare.pop()
        turn, fraction = self.fractions(2, 53)
        radius = math.sqrt(-2 * math.log1p(-fraction))
        self._spare.append(radius * math.sin(math.tau * turn))
        return radius * math.cos(math.tau * turn)

    def normals(self, n: int, digits: int, narrow: bool) -> np.ndarray:
        """At least a batch of draws. A last batch overlaps the one before."""

        def shaped(fractions: np.ndarray) -> np.ndarray:
            first, second = fractions.reshape(-1, 2, BATCH // 2).transpose(1, 0, 2)
            radius, angle = np.sqrt(-2 * np.log1p(-first)), math.tau * second
            return np.hstack([radius * np.cos(angle), radius * np.sin(angle)]).ravel()

        values, whole = np.zeros(n), n - n % BATCH
        values[:whole] = shaped(self.fractions(whole if narrow else n, digits)[:whole])
        if whole < n:
            values[-BATCH:] = shaped(self.fractions(BATCH, digits))
        return values


default = Generator()


def _digits(x: Tensor) -> int:
    if x.dtype.mantissa < 7 and x.shape.numel():
        raise RuntimeError(f"this distribution is not implemented for {x.dtype}")
    return 53 if x.dtype is dtypes.float64 else 24


def _in_memory_order(x: Tensor, values: Any) -> Tensor:
    order = sorted(range(x.ndim), key=lambda dim: -x._strides[dim])
    in_order = x.permute(order)
    overwrite(in_order, np.reshape(values, in_order.shape))
    return x


@method
def uniform_(x: Tensor, a: float = 0, b: float = 1, *, generator: Any = None) -> Tensor:
    fractions = (generator or default).fractions(x.shape.numel(), _digits(x))
    values = made(a + (b - a) * fractions, x.dtype)._values
    return _in_memory_order(x, np.where(values == b, a, values))


@method
def normal_(
    x: Tensor, mean: float = 0, std: float = 1, *, generator: Any = None
) -> Any:
    source, n, digits = generator or default, x.shape.numel(), _digits(x)
    if n >= BATCH and x.is_contiguous():
        values = source.normals(n, digits, narrow=x.dtype.itemsize == 2)
    else:
        values = np.array([source.normal() for _ in range(n)])
    return _in_memory_order(x, mean + std * values)


offer_maker("rand", lambda x, source=None: uniform_(x, generator=source), False)
offer_maker("randn", lambda x, source=None: normal_(x, generator=source), False)


@function
def randint(*given: Any, dtype: Any = None, generator: Any = None, **rest: Any) -> Any:
    named = [rest.pop(name) for name in ("low", "high", "size") if name in rest]
    low, high, size = [0, *given, *named][-3:]
    if low >= high:
        raise RuntimeError(f"randint expects low to be less than high: {low}, {high}")
    x = allocate(integers([size]), as_dtype(dtype, dtypes.int64))
    ends = [low, high - 1]
    if made(np.array(ends, np.int64), x.dtype)._values.tolist() != ends:
        raise NeedsInstallError(f"draws that do not all fit {x.dtype}")
    bits = (generator or default).bits(x.shape.numel(), high - low >= 2**28)
    values = (bits % np.uint64(high - low)).astype(np.int64) + low
    return placed(_in_memory_order(x, values), **rest)


@function
def randperm(n: int, *, dtype: Any = None, generator: Any = None, **rest: Any) -> Any:
    x = allocate((n,), as_dtype(dtype, dtypes.int64))
    order = list(range(n))
    for i, bits in enumerate((generator or default).bits(max(n - 1, 0)).tolist()):
        other = i + bits % (n - i)
        order[i], order[other] = order[other], order[i]
    return placed(overwrite(x, order), **rest)
