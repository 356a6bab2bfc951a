"""The mathematical functions of NVIDIA's libdevice, by the symbols that Triton calls.

Each is worked out in float64 and rounded once. A card is a few units in the last place
from that, and further for the functions whose names begin with `fast_`.
"""

import math
import re
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

from snippets.errors import CannotSimulateError
from snippets.simulator import formats

Function = Callable[..., Any]


def _each(function: Callable[[float], float]) -> Function:
    """One of Python's functions, which raise where C's give infinity or NaN."""

    def total(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan

    return np.vectorize(total, otypes=[np.float64])


def _quantile(p: np.ndarray) -> np.ndarray:
    inside = _each(statistics.NormalDist().inv_cdf)(p)
    return np.select([p == 0, p == 1], [-np.inf, np.inf], inside)


def _erfinv(x: np.ndarray) -> np.ndarray:
    far = np.copysign(_quantile((1 - np.abs(x)) / 2), x) / math.sqrt(2)
    near = math.sqrt(math.pi) / 2 * (x + math.pi / 12 * x**3)
    return np.where(np.abs(x) < 1e-4, near, far)


def _erfcx(x: np.ndarray) -> np.ndarray:
    tail = x
    for k in range(20, 0, -1):  # a continued fraction, where exp(x * x) would overflow
        tail = x + k / 2 / tail
    direct = np.exp(x * x) * _each(math.erfc)(x)
    return np.where(x < 10, direct, 1 / math.sqrt(math.pi) / tail)


def _is_pole(x: np.ndarray) -> np.ndarray:
    return (x <= 0) & (x == np.floor(x))


def _exponent(x: np.ndarray) -> np.ndarray:
    return np.floor(np.log2(np.abs(x)))


def _away_from_zero(x: np.ndarray) -> np.ndarray:
    return np.trunc(x) + np.where(np.abs(x - np.trunc(x)) >= 0.5, np.sign(x), 0)


def _norm(*parts: np.ndarray) -> np.ndarray:
    return np.hypot.reduce(np.stack(parts))


def _bits(x: np.ndarray) -> np.ndarray:
    """A new last axis, from the lowest bit to the highest."""
    return (x[..., None] >> np.arange(8 * x.itemsize, dtype=x.dtype)) & 1


def _first_set(bits: np.ndarray, if_none: int) -> np.ndarray:
    return np.where(bits.any(-1), bits.argmax(-1), if_none)


SAME_IN_NUMPY = (
    "abs add cbrt ceil copysign cos cosh exp exp2 expm1 fabs floor fmod hypot isfinite "
    "isinf isnan ldexp log log10 log1p log2 rint signbit sin sinh sqrt tan tanh trunc"
)
FUNCTIONS: dict[str, Function] = {
    **{name: getattr(np, name) for name in SAME_IN_NUMPY.split()},
    **{f"a{x}": getattr(np, f"arc{x}") for x in ("sin", "cos", "tan", "tan2")},
    **{f"a{x}": getattr(np, f"arc{x}") for x in ("sinh", "cosh", "tanh")},
    **dict.fromkeys(("div", "fdivide"), np.divide),
    **dict.fromkeys(("pow", "powi"), np.power),
    **dict.fromkeys(("nearbyint", "llrint"), np.rint),
    **dict.fromkeys(("round", "llround"), _away_from_zero),
    **dict.fromkeys(("logb", "ilogb"), _exponent),
    **dict.fromkeys(("norm3d", "norm4d"), _norm),
    **dict.fromkeys(("rhypot", "rnorm3d", "rnorm4d"), lambda *x: 1 / _norm(*x)),
    "clz": lambda x: _first_set(_bits(x)[..., ::-1], 8 * x.itemsize),
    "cospi": lambda x: np.cos(np.pi * np.fmod(x, 2)),
    "cyl_bessel_i0": np.i0,
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "erfcinv": lambda x: -_quantile(x / 2) / math.sqrt(2),
    "erfcx": _erfcx,
    "erfinv": _erfinv,
    "exp10": lambda x: 10.0**x,
    "fdim": lambda x, y: np.maximum(x - y, 0),
    "ffs": lambda x: _first_set(_bits(x), -1) + 1,
    "finite": np.isfinite,
    "fma": lambda x, y, z: x * y + z,
    "lgamma": lambda x: np.where(_is_pole(x), np.inf, _each(math.lgamma)(x)),
    "llabs": np.abs,
    "mul": np.multiply,
    "normcdf": lambda x: _each(math.erfc)(-x / math.sqrt(2)) / 2,
    "normcdfinv": _quantile,
    "popc": lambda x: _bits(x).sum(-1),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "rcp": np.reciprocal,
    "remainder": lambda x, y: x - np.rint(x / y) * y,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
    "scalbn": np.ldexp,
    "sinpi": lambda x: np.sin(np.pi * np.fmod(x, 2)),
    "sub": np.subtract,
    "tgamma": lambda x: np.where(x == 0, 1 / x, _each(math.gamma)(x)),
}
TO_WHOLE = {"n": np.rint, "z": np.trunc, "u": np.ceil, "d": np.floor}


def call(symbol: str, arguments: list[np.ndarray], result: np.dtype) -> np.ndarray:
    """The function that libdevice names `symbol`, such as `__nv_tanhf`."""
    name, mode = re.findall(r"(?:__nv_)?(?:fast_)?(\w+?)(?:_r([nzud]))?$", symbol)[0]
    if "_as_" in name:
        return arguments[0].view(result)
    if name.startswith("nextafter"):
        return np.nextafter(*arguments)
    wide = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in arguments]
    if mode and "2" in name:  # a conversion, such as float2int_rn
        values = wide[0] if result.kind == "f" else TO_WHOLE[mode](wide[0])
    else:
        values = np.asarray(_function(name, bool(mode))(*wide))
    if result.kind == "f":
        return _rounded(values, result, mode)
    if values.dtype.kind == "f":
        return formats.to_integer(values, result)
    return values.astype(result)


def _function(name: str, has_mode: bool) -> Function:
    """A letter or two of a symbol give its type: `tanhf`, `isnand`, `fdiv_rn`."""
    stems = [name, *(name.removesuffix(end) for end in ("f", "d", "ll"))]
    for stem in [*stems, name[1:]] if has_mode else stems:
        if stem in FUNCTIONS:
            return FUNCTIONS[stem]
    raise CannotSimulateError(f"the library function {name}")


def _rounded(values: np.ndarray, dtype: np.dtype, mode: str) -> np.ndarray:
    nearest = values.astype(dtype)
    if mode in ("", "n"):
        return nearest
    toward = {"z": 0, "u": np.inf, "d": -np.inf}[mode]
    overshot = np.sign(nearest - values) == np.sign(values - toward)
    overshot &= nearest != values
    return np.where(overshot, np.nextafter(nearest, dtype.type(toward)), nearest)
