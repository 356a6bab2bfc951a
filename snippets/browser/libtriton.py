"""A stand-in for as much of Triton's C++ part as the interpreter uses."""

import enum
import operator
import os
from collections.abc import Callable
from fractions import Fraction
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from snippets.browser import memory
from snippets.browser.lacking import NeedsInstallError, partial_module

ENUMS = {
    "PADDING_OPTION": "PAD_ZERO PAD_NAN",
    "CACHE_MODIFIER": "NONE CA CG WB CS WT CV",
    "MEM_SEMANTIC": "RELAXED ACQUIRE RELEASE ACQUIRE_RELEASE",
    "MEM_SYNC_SCOPE": "GPU CTA SYSTEM",
    "EVICTION_POLICY": "NORMAL EVICT_FIRST EVICT_LAST",
    "ATOMIC_OP": "AND OR XOR ADD FADD MAX MIN UMAX UMIN XCHG",
    "DESCRIPTOR_REDUCE_KIND": "ADD MIN MAX INC DEC AND OR XOR",
    "ROUNDING_MODE": "RTZ RTNE",
    "PROPAGATE_NAN": "NONE ALL",
    "INPUT_PRECISION": "TF32 TF32x3 IEEE BF16x3 BF16x6",
    "ScaleDotElemTypeTY": "E4M3 E5M2 E2M3 E3M2 E2M1 BF16 FP16",
}
UPDATES: dict[str, Callable[[Any, Any], Any]] = {
    "ADD": operator.add,
    "FADD": operator.add,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "XCHG": lambda old, new: new,
    "MAX": max,
    "MIN": min,
    "UMAX": max,
    "UMIN": min,
}


def _lanes(addresses: Any, *others: Any) -> list[np.ndarray]:
    shape = np.shape(addresses)
    return [np.broadcast_to(one, shape).ravel() for one in (addresses, *others)]


def load(addresses: Any, mask: Any, other: Any, dtype: Any) -> np.ndarray:
    where, on, loaded = _lanes(addresses, np.asarray(mask, bool), other)
    loaded, live = loaded.copy().view(dtype), np.flatnonzero(on)
    for lanes, elements, places in memory.resolve(where[live], loaded.dtype):
        loaded[live[lanes]] = elements[places]
    return loaded.reshape(np.shape(addresses))


def store(addresses: Any, values: Any, mask: Any) -> None:
    where, on, values = _lanes(addresses, np.asarray(mask, bool), values)
    for lanes, elements, places in memory.resolve(where[on], values.dtype):
        elements[places] = values[on][lanes]


def _in_turn(
    addresses: Any, mask: Any, dtype: np.dtype, new: Callable[[Any, int], Any]
) -> np.ndarray:
    """Replace each element by `new(old, lane)`, and give the old values."""
    where, on = _lanes(addresses, np.asarray(mask, bool))
    old, live = np.zeros(where.shape, dtype), np.flatnonzero(on)
    for lanes, elements, places in memory.resolve(where[live], dtype):
        for lane, place in zip(live[lanes], places, strict=True):
            old[lane] = elements[place]
            elements[place] = new(old[lane], lane)
    return old.reshape(np.shape(addresses))


def atomic_rmw(how: enum.Enum, addresses: Any, values: Any, mask: Any, _: Any) -> Any:
    (_, values), update = _lanes(addresses, values), UPDATES[how.name]
    if how.name == "FADD" and values.dtype.kind != "f":
        raise NeedsInstallError("an atomic add of this type")
    return _in_turn(addresses, mask, values.dtype, lambda x, i: update(x, values[i]))


def atomic_cas(addresses: Any, expected: Any, values: Any, _: Any) -> np.ndarray:
    _, expected, values = _lanes(addresses, expected, values)

    def swap(old: Any, lane: int) -> Any:
        return values[lane] if old.tobytes() == expected[lane].tobytes() else old

    return _in_turn(addresses, True, values.dtype, swap)


def fma_fp32(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """`x * y + z` with one rounding."""
    product = x.astype(np.float64) * y  # exact
    total = product + z
    part = total - product
    lost = (product - (total - part)) + (z - part)
    # An inexact sum is made odd, so that it cannot look like a tie in float32.
    inexact = np.isfinite(total) & (lost != 0) & (total.view(np.int64) & 1 == 0)
    odd = np.nextafter(total, np.copysign(np.inf, lost))
    return np.where(inexact, odd, total).astype(np.float32)


def fma_fp64(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    result = np.array(x * y + z)
    for at in map(tuple, np.argwhere(np.isfinite(result))):
        result[at] = Fraction(x[at]) * Fraction(y[at]) + Fraction(z[at])
    return result


def getenv_bool(name: str, default: bool | None) -> bool | None:
    if name not in os.environ:
        return default
    return os.environ[name].lower() in ("1", "true", "on", "y", "yes")


def specialize(backend: Any, value: Any, *_: bool) -> tuple[str, None]:
    """The name of an argument's type. Only the compiler reads the second part."""
    from triton._utils import canonicalize_dtype

    if hasattr(value, "data_ptr"):
        return f"*{canonicalize_dtype(value.dtype)}", None
    if isinstance(value, int):
        return "i32" if -(2**31) <= value < 2**31 else "iu"[value >= 2**63] + "64", None
    if isinstance(value, float):
        return "fp32", None
    raise TypeError(f"a kernel cannot take a {type(value).__name__}")


def _compiler(*args: Any, **kwargs: Any) -> NoReturn:
    raise NeedsInstallError("Triton's compiler")


def modules() -> list[ModuleType]:
    """`triton._C` and what is under it."""
    name = "triton._C.libtriton"
    enums = {key: enum.Enum(key, names) for key, names in ENUMS.items()}
    annotations = dict.fromkeys(("builder", "value", "type"), object)
    ir = partial_module(f"{name}.ir", **enums, **annotations)
    functions = load, store, atomic_rmw, atomic_cas, fma_fp32, fma_fp64
    interpreter = partial_module(
        f"{name}.interpreter",
        MEM_SEMANTIC=enums["MEM_SEMANTIC"],
        RMW_OP=enums["ATOMIC_OP"],
        **{function.__name__: function for function in functions},
    )
    top = partial_module(
        name,
        ir=ir,
        interpreter=interpreter,
        gluon_ir=partial_module(f"{name}.gluon_ir"),
        getenv=os.environ.get,
        getenv_bool=getenv_bool,
        native_specialize_impl=specialize,
        get_cache_invalidating_env_vars=dict,
        make_tensordesc_args=_compiler,
    )
    layouts = partial_module(f"{name}.linear_layout", LinearLayout=_compiler)
    return [partial_module("triton._C", libtriton=top), top, ir, interpreter, layouts]
