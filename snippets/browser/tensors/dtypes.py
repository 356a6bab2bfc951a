"""The types of elements, and the rules by which they mix.

NumPy has no bfloat16 and no float8, so those are stored as bits and read as float32.
"""

import functools
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from snippets.browser.lacking import NeedsInstallError


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """`torch.dtype`."""

    name: str
    stored: np.dtype
    mantissa: int = 0  # bits, in a float
    is_complex = False

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    @property
    def itemsize(self) -> int:
        return self.stored.itemsize

    @property
    def is_floating_point(self) -> bool:
        return self.mantissa > 0

    @property
    def is_signed(self) -> bool:
        return self.is_floating_point or self.stored.kind == "i"

    @property
    def is_bits(self) -> bool:
        return self.is_floating_point and self.stored.kind != "f"

    @property
    def rank(self) -> int:
        """0 for bool, 1 for an integer and 2 for a float."""
        return 2 if self.is_floating_point else int(self.stored.kind != "b")

    @property
    def working(self) -> np.dtype:
        """The type in which arithmetic is done."""
        return float32.stored if 0 < self.mantissa < 23 else self.stored

    def decode(self, stored: np.ndarray) -> np.ndarray:
        if self is bfloat16:
            return np.asarray(stored.astype(np.uint32) << 16).view(np.float32)
        return np.asarray(_float8_values(self)[stored]) if self.is_bits else stored

    def encode(self, values: Any) -> np.ndarray:
        """Round to nearest, ties to even. As in PyTorch, by way of float32."""
        values = np.asarray(values)
        if values.dtype.kind == "f" and self.rank == 1:
            if not (
                np.abs(values) < np.float64(2 ** (63 if self.itemsize == 8 else 31))
            ).all():
                # The result depends on the processor.
                raise NeedsInstallError(f"a cast to {self} of NaN or of a huge value")
            values = values.astype(np.int64)
        values = values.astype(self.working, copy=False)
        if self is bfloat16:
            bits = values.view(np.uint32)
            rounded = (bits + (bits >> 16 & 1) + 0x7FFF) >> 16
            values = np.where(np.isnan(values), bits >> 16 | 0x40, rounded)
        elif self.is_bits:
            values = _float8_bits(self, values)
        return values.astype(self.stored, copy=False)


bool_ = DType("bool", np.dtype(bool))
INTEGERS = [
    DType(name, np.dtype(name))
    for bits in (8, 16, 32, 64)
    for name in (f"int{bits}", f"uint{bits}")
]
int8, uint8, int16, uint16, int32, uint32, int64, uint64 = INTEGERS
float16 = DType("float16", np.dtype(np.float16), 10)
float32 = DType("float32", np.dtype(np.float32), 23)
float64 = DType("float64", np.dtype(np.float64), 52)
bfloat16 = DType("bfloat16", np.dtype(np.uint16), 7)
e4m3 = DType("float8_e4m3fn", np.dtype(np.uint8), 3)
e5m2 = DType("float8_e5m2", np.dtype(np.uint8), 2)

BY_NAME = {
    one.name: one
    for one in (bool_, *INTEGERS, float16, float32, float64, bfloat16, e4m3, e5m2)
}
NICKNAMES = {
    "half": float16,
    "float": float32,
    "double": float64,
    "short": int16,
    "int": int32,
    "long": int64,
}
OF_PYTHON: dict[Any, DType] = {bool: bool_, int: int64, float: float64}


@functools.cache
def _float8_values(dtype: DType) -> np.ndarray:
    bits = np.arange(256)
    if dtype is e5m2:
        return (bits << 8).astype(np.uint16).view(np.float16).astype(np.float32)
    exponent, fraction = bits >> 3 & 15, (bits & 7) / 8
    size = np.where(exponent, (1 + fraction) * 2.0 ** (exponent - 7), fraction / 64)
    size[bits & 127 == 127] = np.nan
    return np.where(bits < 128, size, -size).astype(np.float32)


def _float8_bits(dtype: DType, values: np.ndarray) -> np.ndarray:
    known, size = _float8_values(dtype)[:128], np.abs(values)
    steps = known[np.isfinite(known)]
    steps = np.append(steps, 2 * steps[-1] - steps[-2])  # the first that overflows
    middles = (steps[1:] + steps[:-1]) / 2
    down, up = (np.searchsorted(middles, size, side) for side in ("left", "right"))
    bits = np.where(down % 2, up, down)
    if dtype is e4m3 and (bits[~np.isnan(size)] == 127).any():
        # Some releases of PyTorch give NaN here, and others the largest value.
        raise NeedsInstallError(f"a cast to {dtype} of a value that is too large")
    return np.where(np.isnan(size), 127, bits) | np.signbit(values) << 7


def of_numpy(dtype: np.dtype) -> DType:
    if dtype.name not in BY_NAME:
        raise NeedsInstallError(f"tensors of {dtype.name}")
    return BY_NAME[dtype.name]


def promote_types(a: DType, b: DType) -> DType:
    """The type that holds both."""
    if a is b:
        return a
    if {a, b} & {e4m3, e5m2} or (
        {a, b} & {uint16, uint32, uint64} and max(a.rank, b.rank) < 2
    ):
        raise RuntimeError(f"{a} and {b} cannot be mixed")
    if a.rank != b.rank:
        return a if a.rank > b.rank else b
    if a.itemsize == b.itemsize:
        return float32 if a.is_floating_point else int16
    return a if a.itemsize > b.itemsize else b


def finfo(dtype: DType = float32) -> SimpleNamespace:
    if not dtype.is_floating_point:
        raise TypeError(f"{dtype} is not a floating-point type: use torch.iinfo")
    bits = 8 * dtype.itemsize
    bias = 2 ** (bits - dtype.mantissa - 2) - 1
    eps, tiny = 2.0**-dtype.mantissa, 2.0 ** (1 - bias)
    most = 448.0 if dtype is e4m3 else (2 - eps) * 2.0**bias
    return SimpleNamespace(
        bits=bits, eps=eps, max=most, min=-most, tiny=tiny, smallest_normal=tiny
    )


def iinfo(dtype: DType) -> SimpleNamespace:
    if dtype.rank != 1:
        raise TypeError(f"{dtype} is not an integer type")
    known = np.iinfo(dtype.stored)
    return SimpleNamespace(bits=known.bits, max=int(known.max), min=int(known.min))
