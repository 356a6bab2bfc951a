"""Mend Triton's interpreter, and watch it run."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, Protocol
from unittest import mock

import numpy as np
import triton

from snippets.triton_hooks.finding import find, moved, wrap


def mend_interpreter() -> None:
    """Make the interpreter quicker, and independent of import order and of NumPy."""
    from snippets.triton_hooks import quick

    quick.install()

    # If Triton was imported before the interpreter was switched on, tl.sum and its
    # like were made for the compiler, and refuse to be called. Interpret them instead.
    interpreted = functools.cache(find("interpreter", "InterpretedFunction"))

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        return interpreted(self.fn)(*args, **kwargs)

    find("jit", "JITFunction").__call__ = call

    # Triton 3.6 calls int() on a one-element array for `range(n)`: NumPy 2.4 refuses.
    patch_tensor = find("interpreter", "_patch_lang_tensor")

    def patch_index_too(tensor: type, scope: Any) -> None:
        patch_tensor(tensor, scope)
        scope.set_attr(tensor, "__index__", lambda self: int(self.handle.data.item()))

    vars(importlib.import_module("triton.runtime.interpreter")).update(
        _patch_lang_tensor=patch_index_too
    )


class Watcher(Protocol):
    """What `watch_interpreter` reports to, in this order."""

    def launch(self, kernel: Callable[..., Any]) -> AbstractContextManager[None]:
        """Entered for the length of a launch."""

    def arguments(self, given: dict[str, Any], on_host: dict[str, Any]) -> None:
        """The launch's arguments by name, and the interpreter's stand-ins for them."""

    def address(self, on_host: Any) -> int:
        """The address that the kernel is to see for this tensor."""

    def grid(self, grid: tuple[int, int, int]) -> None:
        """The number of programs along each axis."""

    def program(self, program: tuple[int, int, int]) -> None:
        """This program starts."""

    def access(self, addresses: Any, mask: Any, width: int, values: Any) -> Any:
        """An access of `width` bytes a lane is about to happen: give real addresses."""

    def undefined(self) -> bool:
        """A load has masked lanes and no `other`. Are they to be spoilt, not zero?"""


@contextmanager
def watch_interpreter(watcher: Watcher) -> Iterator[None]:
    """Report each launch and access, and run programs in the order of a GPU."""
    handle = find("interpreter", "TensorHandle")
    programs: Iterator[tuple[int, ...]] = iter(())

    def launch(original: Any, self: Any, /, *args: Any, **kwargs: Any) -> None:
        with watcher.launch(self.fn):
            original(self, *args, **kwargs)

    def to_host(original: Any, self: Any, args: Any, kwargs: Any) -> Any:
        host_args, host_kwargs = original(self, args, kwargs)
        bind = inspect.signature(self.fn).bind
        given, on_host = bind(*args, **kwargs), bind(*host_args, **host_kwargs)
        watcher.arguments(given.arguments, on_host.arguments)
        return host_args, host_kwargs

    def convert(original: Any, argument: Any) -> Any:
        converted = original(argument)
        if hasattr(argument, "data_ptr"):
            converted.handle.data[0] = watcher.address(argument)
        return converted

    def set_grid(original: Any, x: int, y: int, z: int) -> None:
        nonlocal programs
        original(x, y, z)
        watcher.grid((int(x), int(y), int(z)))
        programs = ((k, j, i) for k in range(z) for j in range(y) for i in range(x))

    def set_program(original: Any, *_: int) -> None:
        z, y, x = next(programs)  # the interpreter's own order has axis 2 fastest
        original(x, y, z)
        watcher.program((x, y, z))

    def real(pointers: Any, mask: Any, values: Any) -> Any:
        width = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
        # Up to 3.8 a descriptor's mask is a bare array, whose `data` serves as well.
        on = True if mask is None else mask.data
        written = None if values is None else values.data
        return handle(watcher.access(pointers.data, on, width, written), pointers.dtype)

    def load(original: Any, at: Any, mask: Any, *a: Any, **k: Any) -> Any:
        loaded = original(real(at, mask, None), mask, *a, **k)
        on, data = np.asarray(mask.data, bool), loaded.data
        if a[0] is None and not on.all() and watcher.undefined():
            spoilt = np.nan if data.dtype.kind == "f" else np.iinfo(data.dtype).max
            loaded.data = np.where(on, data, data.dtype.type(spoilt))
        return loaded

    def store(original: Any, at: Any, *a: Any, **k: Any) -> Any:
        return original(real(at, mask=a[1], values=a[0]), *a, **k)

    def update(original: Any, operation: Any, at: Any, *a: Any) -> Any:
        return original(operation, real(at, mask=a[1], values=a[0]), *a)

    def swap(original: Any, at: Any, *a: Any) -> Any:
        return original(real(at, mask=None, values=a[1]), *a)

    # On the one builder, not on its class, so that these come before any subclass.
    builder = find("interpreter", "interpreter_builder")
    methods: dict[str, Callable[..., Any]] = {
        "set_grid_dim": set_grid,
        "set_grid_idx": set_program,
        "create_masked_load": load,
        "create_masked_store": store,
        "create_atomic_rmw": update,
        "create_atomic_cas": swap,
    }
    for name, wrapper in methods.items():
        find("interpreter", f"InterpreterBuilder.{name}")
        original = functools.partial(getattr(type(builder), name), builder)
        methods[name] = functools.partial(wrapper, original)
    with (
        mock.patch.dict(vars(builder), methods),
        wrap("interpreter", "GridExecutor.__call__", launch),
        wrap("interpreter", "GridExecutor._init_args_hst", to_host),
        wrap("interpreter", "_implicit_cvt", convert),
    ):
        yield


_TRITON = f"{Path(triton.__file__).parent}/"
_HOOKS = f"{Path(__file__).parent}/"
_OPERATIONS = ("load", "store", "atomic_", "gather", "scatter")


def access_in_progress() -> tuple[str, bool, list[FrameType]]:
    """For `Watcher.access`: the operation, whether it has a mask, and who called it.

    The frames are the kernel's own, innermost first. A descriptor counts as a mask.
    """
    operation, has_mask, frames = "", False, []
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_qualname != "GridExecutor.__call__":
        file, name = frame.f_code.co_filename, frame.f_code.co_name
        if file == f"{_TRITON}language/core.py" and name.startswith(_OPERATIONS):
            operation, has_mask = name, frame.f_locals.get("mask", True) is not None
        elif operation and not file.startswith((_TRITON, _HOOKS)):
            frames.append(frame)
        frame = frame.f_back
    if not (frame and frames):
        raise moved("reaches memory by a path that is new")
    return operation, has_mask, frames


def launches_returning(result: Any) -> AbstractContextManager[Any]:
    """On a card, a launch and a warm-up return the compiled kernel."""

    def run(original: Any, /, *args: Any, **kwargs: Any) -> Any:
        original(*args, **kwargs)
        return result

    return wrap("interpreter", "InterpretedFunction.run", run)


def autotune_untimed(on_choice: Callable[[str], None]) -> AbstractContextManager[Any]:
    """Make every configuration tie, unrun, so that an autotuner takes its first."""

    def tie(original: Any, self: Any, /, *args: Any, **kwargs: Any) -> list[float]:
        on_choice(self.base_fn.__name__)
        return [0.0, 0.0, 0.0]

    return wrap("autotuner", "Autotuner._bench", tie)
