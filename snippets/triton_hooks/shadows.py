"""Follow undefined values through a kernel, a lane at a time.

A value that has any carries a *shadow*: for each lane, 0 or the number of its origin.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol
from unittest import mock

import numpy as np
import triton.language as tl

from snippets.triton_hooks.arithmetic import Handle
from snippets.triton_hooks.finding import find, wrap

Shadow = np.ndarray | None
Function = Callable[..., Any]


class Follower(Protocol):
    """What `following` reports to. It comes after the `Watcher` of the same access."""

    def loaded(self, data: np.ndarray, on: np.ndarray, has_other: bool) -> Shadow:
        """A load or an atomic got `data` where it was `on`: give the shadow."""

    def used(self, origin: int, use: str) -> None:
        """An undefined lane reached a "stored value", an "address" or a "mask"."""

    def met(self) -> None:
        """The program's threads waited for one another, or exchanged values."""


# These only move lanes about, so they can move a shadow too.
SHUFFLES = ("reshape", "trans", "cat", "join", "split")
MOVES = (*SHUFFLES, "expand_dims", "broadcast", "splat", "unsplat")
MEETINGS = (*SHUFFLES, "barrier", "dot", "dot_scaled", "gather", "histogram")
# These come down to the four accesses that are followed, or give no block.
PASSED_OVER = ("load", "store", "atomic", "descriptor", "block_ptr", "advance")


@contextmanager
def following(follower: Follower) -> Iterator[None]:
    """Enter this inside `watch_interpreter`."""
    builder = find("interpreter", "interpreter_builder")

    def check(at: Any, mask: Any, value: Any = None) -> np.ndarray:
        on = np.asarray(True if mask is None else mask.data, bool)
        uses = ("mask", mask, True), ("address", at, on), ("stored value", value, on)
        for use, x, lanes in uses:
            if (shadow := _of(x)) is not None and (origin := (shadow * lanes).max()):
                follower.used(int(origin), use)
        return on

    def load(original: Function, at: Any, mask: Any, *rest: Any, **k: Any) -> Any:
        on, other = check(at, mask), rest[0]
        result = original(at, mask, *rest, **k)
        shadow = follower.loaded(result.data, on, other is not None)
        if (inherited := _of(other)) is not None:
            shadow = np.where(on, 0 if shadow is None else shadow, inherited)
        return _with(result, shadow)

    def store(original: Function, at: Any, x: Any, mask: Any, *a: Any, **k: Any) -> Any:
        check(at, mask, x)
        return original(at, x, mask, *a, **k)

    def update(original: Function, kind: Any, at: Any, x: Any, *rest: Any) -> Any:
        on = check(at, rest[0], x)
        result = original(kind, at, x, *rest)
        return _with(result, follower.loaded(result.data, on, True))

    def swap(original: Function, at: Any, old: Any, x: Any, *rest: Any) -> Any:
        on = check(at, None, x)
        result = original(at, old, x, *rest)
        return _with(result, follower.loaded(result.data, on, True))

    def compute(name: str, original: Function, *args: Any, **kwargs: Any) -> Any:
        if name in MEETINGS:
            follower.met()
        result = original(*args, **kwargs)
        given = args[3] if name == "extern_elementwise" else args
        if all(_of(x) is None for x in given):
            return result
        if name in MOVES:
            moved = original(*(_shadow_as_value(x) for x in args), **kwargs)
            if isinstance(result, tuple):
                return tuple(map(_with, result, (part.data for part in moved)))
            return _with(result, moved.data)
        if isinstance(result, Handle):
            values = [x for x in given if isinstance(x, Handle)]
            return _with(result, _shadow_of_result(name, values, args))
        return result

    def fold(original: Function, self: Any, inputs: Any) -> Any:
        results = original(self, inputs)
        if isinstance(inputs, tuple):
            follower.met()
            if any(_of(x.handle) is not None for x in inputs):
                shadow = _folded(self, _largest([x.handle for x in inputs]))
                for result in results:
                    _with(result.handle, shadow.reshape(result.handle.data.shape))
        return results

    accesses: dict[str, Function] = {
        "masked_load": load,
        "masked_store": store,
        "atomic_rmw": update,
        "atomic_cas": swap,
    }
    methods = {}
    for method in (name for name in dir(builder) if name.startswith("create_")):
        name, original = method.removeprefix("create_"), getattr(builder, method)
        if name in accesses:
            methods[method] = functools.partial(accesses[name], original)
        elif not any(part in name for part in PASSED_OVER):
            original = getattr(type(builder), method).__get__(builder)
            methods[method] = functools.partial(compute, name, original)
    with (
        mock.patch.dict(vars(builder), methods),
        wrap("interpreter", "ReduceScanOpInterface.apply", fold),
    ):
        yield


def _of(x: Any) -> Shadow:
    return x.attr.get("shadow") if isinstance(x, Handle) else None


def _with(x: Any, shadow: Shadow) -> Any:
    x.attr.pop("shadow", None)
    if shadow is not None and shadow.any():
        x.attr["shadow"] = np.broadcast_to(shadow, x.data.shape).astype(np.int16)
    return x


def _full(x: Any) -> np.ndarray:
    return np.zeros(x.data.shape, np.int16) if (shadow := _of(x)) is None else shadow


def _shadow_as_value(x: Any) -> Any:
    return Handle(_full(x), tl.int16) if isinstance(x, Handle) else x


def _largest(values: list[Any]) -> np.ndarray:
    return functools.reduce(np.maximum, map(_full, values))


def _shadow_of_result(name: str, values: list[Any], args: Any) -> np.ndarray:
    shadows = [_full(x) for x in values]
    if name == "select":
        return np.maximum(shadows[0], np.where(values[0].data, *shadows[1:]))
    if name == "dot":
        rows = shadows[0].max(-1, keepdims=True)
        return np.maximum(
            np.maximum(rows, shadows[2]), shadows[1].max(-2)[..., None, :]
        )
    if name == "gather":
        taken = np.take_along_axis(shadows[0], values[1].data, axis=args[2])
        return np.maximum(taken, shadows[1])
    if name == "histogram" and len(values) == 2:
        return np.maximum(shadows[0] * values[1].data, shadows[1]).max(keepdims=True)
    if name in ("histogram", "dot_scaled"):
        return np.array(max(shadow.max() for shadow in shadows))
    shadow = _largest(values)
    for x, own in zip(values, shadows, strict=True):  # one side may settle the result
        if name in ("and", "mul"):
            shadow = np.where((own == 0) & (x.data == 0), 0, shadow)
        elif name == "or" and x.data.dtype == bool:
            shadow = np.where((own == 0) & x.data, 0, shadow)
    return shadow


def _folded(self: Any, shadow: np.ndarray) -> np.ndarray:
    if not hasattr(self, "reverse"):
        return shadow.max(axis=self.axis)
    flip = functools.partial(np.flip, axis=self.axis) if self.reverse else np.asarray
    return flip(np.maximum.accumulate(flip(shadow), axis=self.axis))
