"""What a rewritten kernel calls, so that it keeps the compiler's rules.

The compiler knows a *constexpr* when it compiles, and a *tensor* only when the kernel
runs. A branch on a tensor and a loop over `range` are compiled once for all values, so
a name must come out of them with the type that it went in with.
"""

import builtins
import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any, NoReturn

import triton.language as tl

from snippets.simulator import findings
from snippets.triton_hooks import language


def refuse(message: str, frame: FrameType, line: int | None = None) -> NoReturn:
    """Stop the launch, as the compiler would have before it began."""
    code = frame.f_code
    raise findings.refused(
        message, code.co_name, code.co_filename, line or frame.f_lineno
    )


def assigned(value: Any) -> Any:
    """An assignment makes a tensor of a number."""
    return value if type(value) is tl.tensor else language.as_tensor(value)


def unpacked(values: Iterable[Any]) -> list[Any]:
    return [assigned(value) for value in values]


def called(function: Any) -> Any:
    if function is builtins.min or function is builtins.max:
        return functools.partial(_extreme, function)
    return language.callable_here(function)


def _extreme(function: Callable[..., Any], *values: Any, **options: Any) -> Any:
    if not any(isinstance(value, tl.tensor) for value in values):
        return function(*values, **options)
    pick = tl.minimum if function is builtins.min else tl.maximum
    return functools.reduce(functools.partial(pick, **options), values)


def value_of(constant: Any) -> Any:
    """`constant.value`. The interpreter holds most constants as plain values."""
    return getattr(constant, "value", constant)


def goes_on(left: Any, is_and: bool) -> bool:
    """Whether the right side of `and` or `or` is evaluated."""
    return isinstance(left, tl.tensor) or bool(left) == is_and


def joined(left: Any, right: Any, is_and: bool) -> Any:
    if not isinstance(left, tl.tensor):
        return right
    if not isinstance(right, tl.tensor):
        return left if bool(right) == is_and else right
    return left.logical_and(right) if is_and else left.logical_or(right)


def negated(value: Any) -> Any:
    return value == 0 if isinstance(value, tl.tensor) else not value


def plain_global(name: str, value: Any) -> Any:
    if language.any_global_is_allowed():
        return value
    mend = f"pass it as an argument, or define it as tl.constexpr({value!r})"
    if callable(value):
        mend = "put @triton.jit above it"
    frame = sys._getframe(1)
    refuse(f"{frame.f_code.co_name} reads the global {name}: {mend}", frame)


class Region:
    """The body of a loop, or of a branch, that is compiled once for all values."""

    def __init__(self, noun: str, names: tuple[str, ...], frame: FrameType) -> None:
        before = frame.f_locals
        self.noun = noun
        self.types = {n: _type(before[n]) for n in names if n in before}

    def close(self, names: tuple[str, ...]) -> set[str]:
        """Check the types at its end, and say which of `names` do not outlive it."""
        frame = sys._getframe(1)
        after = frame.f_locals
        for name, old in self.types.items():
            if old and (new := _type(after.get(name))) and new != old:
                refuse(
                    f"{name} is {_words(old)} before this {self.noun}, and "
                    f"{_words(new)} at its end: a name must keep its type and shape",
                    frame,
                )
        return {name for name in names if name in after and name not in self.types}


def _type(value: Any) -> tuple[Any, tuple[int, ...]] | None:
    if isinstance(value, tl.tensor):
        return value.dtype, tuple(map(int, value.shape))
    return None


def _words(kind: tuple[Any, tuple[int, ...]]) -> str:
    dtype, shape = kind
    return f"a block of {dtype} with shape {shape}" if shape else f"one {dtype}"


def branch(test: Any, names: tuple[str, ...]) -> Region | None:
    if isinstance(test, tl.tensor):
        return Region("`if`", names, sys._getframe(1))
    return None


def loop(names: tuple[str, ...], spelling: str, function: Any = range) -> Region | None:
    """None for a loop that is unrolled."""
    name = getattr(function, "__name__", "")
    is_range = name.endswith("range") and "static_range" not in (spelling, name)
    return Region("loop", names, sys._getframe(1)) if is_range else None


def counting(region: Region | None, function: Any, /, *args: Any, **named: Any) -> Any:
    """The values of a loop's variable."""
    if not getattr(function, "__name__", "").endswith("range"):
        return function(*args, **named)
    start, end, step = _bounds(*args, **named)
    steps = range(start, end, step)
    return _scalars(steps, language.counter_type(start, end, step)) if region else steps


def _bounds(arg1: Any, arg2: Any = None, step: Any = None, *_: Any, **__: Any) -> Any:
    start, end = (0, arg1) if arg2 is None else (arg1, arg2)
    return start, end, 1 if step is None else step


def _scalars(steps: range, dtype: Any) -> Iterator[Any]:
    return (language.scalar(step, dtype) for step in steps)


def leaves(word: str, line: int, *loops: Region | None) -> None:
    """The compiler has come to a `break`, a `continue` or a `return` inside `loops`."""
    if word != "return":
        advice = "loop with `while` on a condition, or mask the work that is left"
        refuse(f"a kernel has no `{word}`: {advice}", sys._getframe(1), line)
    if any(loops):
        advice = "loop with `while` on a condition, and return after it"
        refuse(f"a loop cannot hold a `return`: {advice}", sys._getframe(1), line)
