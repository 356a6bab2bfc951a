"""The number formats that NumPy lacks, and a card's conversions to and from them.

Formats go by Triton's names. Values of bfloat16 and fp8 are held as their bits.
"""

import functools

import numpy as np

# Bits of mantissa, the exponent's bias, and the bits of the largest finite value.
FP8 = {
    "fp8e4nv": (3, 7, 0x7E),
    "fp8e5": (2, 15, 0x7B),
    "fp8e4b15": (3, 15, 0x7E),
    "fp8e4b8": (3, 8, 0x7F),
    "fp8e5b16": (2, 16, 0x7F),
}
AS_BITS = {"bf16", *FP8}
NATIVE = {"fp16": np.float16, "fp32": np.float32, "fp64": np.float64}


def decode(data: np.ndarray, name: str) -> np.ndarray:
    """The values that `data` stands for: as float32, if it holds bits."""
    if name == "bf16":
        return (np.asarray(data, np.uint32) << np.uint32(16)).view(np.float32)
    return _fp8_values(name)[data] if name in FP8 else data


def encode(values: np.ndarray, name: str, toward_zero: bool = False) -> np.ndarray:
    """Round to the nearest value of a format, and in a tie to the even one.

    As on a card, what is too large for fp8 becomes its largest value.
    """
    values = np.asarray(values)
    if name in FP8:
        return _to_fp8(values, name, toward_zero)
    if name == "bf16":
        bits = values.astype(np.float32).view(np.uint32)
        rounding = 0 if toward_zero else 0x7FFF + ((bits >> 16) & 1)
        upper = np.where(np.isnan(values), 0x7FFF, (bits + rounding) >> 16)
        return upper.astype(np.uint16)
    nearest = values.astype(NATIVE[name])
    if not toward_zero:
        return nearest
    inner = np.nextafter(nearest, nearest.dtype.type(0))
    return np.where(np.abs(nearest) > np.abs(values), inner, nearest)


def to_integer(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Drop the fraction. A card gives 0 for NaN, and its nearest for what is beyond."""
    if dtype.itemsize < 2:  # it has no instruction for bytes, so they wrap around
        return to_integer(values, np.dtype(f"{dtype.kind}2")).astype(dtype)
    limits = np.iinfo(dtype)
    wide = np.nan_to_num(values.astype(np.float64))
    above = wide >= float(limits.max)
    inside = np.where(above, 0, wide).clip(min=limits.min).astype(dtype)
    return np.where(above, dtype.type(limits.max), inside)


def tf32(values: np.ndarray) -> np.ndarray:
    """What the tensor cores see of a float32: they ignore its last 13 bits."""
    return (values.view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


@functools.cache
def _fp8_values(name: str) -> np.ndarray:
    """The value of each of the 256 bytes."""
    width, bias, largest = FP8[name]
    exponent, fraction = np.divmod(np.arange(128), 2**width)
    mantissa = (exponent > 0) + fraction / 2**width
    sizes = np.ldexp(mantissa, np.maximum(exponent, 1) - bias)
    sizes[largest + 1 :] = np.nan
    if name == "fp8e5":
        sizes[largest + 1] = np.inf
    values = np.concatenate([sizes, -sizes]).astype(np.float32)
    values[_nan_bits(name)] = np.nan
    return values


def _nan_bits(name: str) -> int:
    """A format that uses all its bits for numbers gives up minus zero for NaN."""
    return 0x80 if FP8[name][2] == 0x7F else 0x7F


def _to_fp8(values: np.ndarray, name: str, toward_zero: bool) -> np.ndarray:
    sizes = _fp8_values(name)[: FP8[name][2] + 1]
    size = np.fmin(np.abs(values.astype(np.float64)), sizes[-1])
    bits = np.searchsorted(sizes, size, side="right") - 1
    if not toward_zero:
        middle = (sizes[bits] + sizes[np.minimum(bits + 1, len(sizes) - 1)]) / 2
        odd = (bits % 2 == 1) & (size > sizes[bits])
        bits = bits + ((size > middle) | ((size == middle) & odd))
    signed = bits | (np.signbit(values).astype(np.int64) << 7)
    signed = np.where(signed == _nan_bits(name), 0, signed)
    return np.where(np.isnan(values), _nan_bits(name), signed).astype(np.uint8)
