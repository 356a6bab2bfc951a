"""The interpreter's operations on values, made to give what a card gives."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ClassVar, Protocol

import numpy as np
import triton.language as tl

from snippets.errors import CannotSimulateError
from snippets.triton_hooks.finding import find

Builder: Any = find("interpreter", "InterpreterBuilder")
Handle: Any = find("interpreter", "TensorHandle")


class Formats(Protocol):
    """How numbers are held and rounded. See `snippets.simulator.formats`."""

    AS_BITS: set[str]

    def decode(self, data: np.ndarray, name: str) -> np.ndarray: ...
    def encode(
        self, values: np.ndarray, name: str, toward_zero: bool = False
    ) -> np.ndarray: ...
    def to_integer(self, values: np.ndarray, dtype: np.dtype) -> np.ndarray: ...
    def tf32(self, values: np.ndarray) -> np.ndarray: ...


def numpy_type(dtype: Any) -> np.dtype:
    return find("interpreter", "_get_np_dtype")(dtype)


class Arithmetic(Builder):
    """Triton's builder computes on the bits of bfloat16 and fp8, as if on integers."""

    formats: ClassVar[Formats]
    library: ClassVar[Callable[[str, list[np.ndarray], np.dtype], np.ndarray]]

    def holds_bits(self, x: Any) -> bool:
        return x.dtype.scalar.name in self.formats.AS_BITS

    def values_of(self, x: Any) -> np.ndarray:
        return self.formats.decode(x.data, x.dtype.scalar.name)

    def rounded(self, values: np.ndarray, dtype: Any, toward_zero: bool = False) -> Any:
        dtype = dtype.scalar
        return Handle(self.formats.encode(values, dtype.name, toward_zero), dtype)

    def get_bf16(self, value: float) -> Any:
        return self.rounded(np.array([value], np.float32), tl.bfloat16)

    def cast_impl(self, x: Any, dtype: Any) -> Any:
        if dtype.scalar.is_floating():
            return self.rounded(self.values_of(x), dtype)
        if x.dtype.scalar.is_floating():
            whole = self.formats.to_integer(self.values_of(x), numpy_type(dtype))
            return Handle(whole, dtype.scalar)
        return super().cast_impl(x, dtype)

    def create_fp_to_fp(self, x: Any, dtype: Any, mode: Any) -> Any:
        toward_zero = mode == find("interpreter", "_ir.ROUNDING_MODE.RTZ")
        return self.rounded(self.values_of(x), dtype, toward_zero)

    def unary_op(self, x: Any, operation: Any) -> Any:
        if self.holds_bits(x):
            return self.rounded(operation(self.values_of(x)), x.dtype)
        return super().unary_op(x, operation)

    def binary_op(self, x: Any, y: Any, operation: Any) -> Any:
        if self.holds_bits(x):
            values = operation(self.values_of(x), self.values_of(y))
            if values.dtype != bool:
                return self.rounded(values, x.dtype)
            return Handle(values, tl.int1)
        result = super().binary_op(x, y, operation)
        if result.data.dtype == bool:  # Triton gives it the type of what was compared
            result.dtype = tl.int1
        return result

    def create_minnumf(self, x: Any, y: Any) -> Any:
        return self.binary_op(x, y, np.fmin)

    def create_maxnumf(self, x: Any, y: Any) -> Any:
        return self.binary_op(x, y, np.fmax)

    def create_clampf(self, x: Any, low: Any, high: Any, nans: Any) -> Any:
        ignored = nans == tl.PropagateNan.NONE
        larger, smaller = (np.fmax, np.fmin) if ignored else (np.maximum, np.minimum)
        return self.binary_op(self.binary_op(x, low, larger), high, smaller)

    def create_fma(self, x: Any, y: Any, z: Any) -> Any:
        a, b, c = (self.values_of(one).astype(np.float64) for one in (x, y, z))
        return self.rounded(a * b + c, z.dtype)

    def create_dot(self, a: Any, b: Any, total: Any, precision: Any, *_: Any) -> Any:
        factors = [self.values_of(a), self.values_of(b)]
        if a.dtype.scalar.is_fp32() and precision == _tf32():
            factors = [self.formats.tf32(factor) for factor in factors]
        # NumPy has fast loops for these two types alone. Both are exact for integers.
        is_wide = a.dtype.scalar.is_fp64() or a.dtype.scalar.is_int()
        dtype = np.float64 if is_wide else np.float32
        product = np.matmul(*(factor.astype(dtype) for factor in factors))
        if total.dtype.scalar.is_int():
            product = product.astype(np.int64).astype(total.data.dtype)
            return Handle(product + total.data, total.dtype.scalar)
        return self.rounded(product + self.values_of(total), total.dtype)

    def create_atomic_rmw(
        self, kind: Any, at: Any, x: Any, mask: Any, *rest: Any
    ) -> Any:
        adds = kind == find("interpreter", "_ir.ATOMIC_OP.FADD")
        # It can neither add bits nor exchange floats.
        if not (self.holds_bits(x) if adds else x.dtype.scalar.is_floating()):
            return super().create_atomic_rmw(kind, at, x, mask, *rest)
        memory = find("interpreter", "_interpreter")
        before = Handle(np.zeros_like(x.data), x.dtype.scalar)
        waiting = np.broadcast_to(mask.data, x.data.shape).astype(bool)
        while waiting.any():  # lanes that share an address take turns
            lanes, turn = np.flatnonzero(waiting), np.zeros_like(waiting)
            turn.flat[lanes[np.unique(at.data.flat[lanes], return_index=True)[1]]] = 1
            before.data = memory.load(at.data, turn, before.data, x.data.dtype)
            after = self.binary_op(before, x, np.add) if adds else x
            memory.store(at.data, after.data, turn)
            waiting &= ~turn
        return before

    def create_extern_elementwise(
        self, name: str, path: str, symbol: str, given: list[Any], dtype: Any, *_: Any
    ) -> Any:
        arguments = np.broadcast_arrays(*map(self.values_of, given))
        values = type(self).library(symbol, list(arguments), numpy_type(dtype))
        return Handle(values, dtype.scalar)

    def create_grid_dependency_wait(self) -> None:
        """Here a launch ends before the next begins."""

    create_grid_dependency_launch_dependents = create_grid_dependency_wait

    def create_inline_asm(self, assembly: str, *_: Any) -> Any:
        if not assembly.startswith("griddepcontrol."):  # those two, in Triton 3.6
            raise CannotSimulateError("the inline assembly")
        return SimpleNamespace(get_result=lambda _: self.get_int32(0))

    def create_print(self, prefix: str, as_hex: bool, given: Any, *rest: Any) -> None:
        if not as_hex:
            given = [
                Handle(self.values_of(x), tl.float32) if self.holds_bits(x) else x
                for x in given
            ]
        super().create_print(prefix, as_hex, given, *rest)


@functools.cache
def _tf32() -> Any:
    return find("interpreter", "_ir.INPUT_PRECISION.TF32")
