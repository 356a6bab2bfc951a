"""Compile launches without running them, for this card or for another."""

import functools
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from unittest import mock

from snippets.triton_hooks.finding import find


def active_driver(driver: Any) -> AbstractContextManager[Any]:
    """Put a stand-in where Triton looks for the GPU's driver."""
    find("driver", "driver._active")
    return mock.patch.object(find("driver", "driver"), "_active", driver)


def pretend_target(target: Any) -> AbstractContextManager[Any]:
    """Make Triton compile for `target`, with no driver."""
    return active_driver(_compiling_driver(target))


@functools.cache
def _compiling_driver(target: Any) -> Any:
    # Triton keeps one cache of binaries a device, so the target stands in for one.
    return mock.Mock(
        get_current_target=lambda: target,
        get_current_device=lambda: target,
        get_current_stream=lambda device: 0,
        get_active_torch_device=lambda: "cuda",
    )


def intercept_launches(
    on_launch: Callable[..., None], load: bool = False
) -> AbstractContextManager[Any]:
    """Compile each launch, and with `load` put it on the card, but do not run it.

    `on_launch` gets the function, its binary, the grid, the arguments, and a function
    that makes the launch.
    """
    run = find("jit", "JITFunction.run")

    def intercept(self: Any, /, *args: Any, grid: Any, warmup: bool, **kw: Any) -> Any:
        binary = run(self, *args, grid=grid, warmup=True, **kw)
        if not warmup:
            defaults = {p.name: p.default for p in self.params if p.has_default}
            named = defaults | dict(zip(self.arg_names, args, strict=False)) | kw
            if load:
                binary._init_handles()
            launch = functools.partial(run, self, *args, grid=grid, warmup=False, **kw)
            sizes = grid(named) if callable(grid) else grid
            on_launch(self.fn, binary, sizes, list(named.values()), launch)
        return binary

    return mock.patch.object(find("jit", "JITFunction"), "run", intercept)


def is_tuning() -> bool:
    """Whether the launch in progress is one of an autotuner's trials."""
    trial = find("autotuner", "Autotuner._bench").__code__
    return any(frame.f_code is trial for frame, _ in traceback.walk_stack(None))


@contextmanager
def compile_only(target: Any, on_compile: Callable[[Any, Any], None]) -> Iterator[None]:
    """Turn launches into compiles for `target`; report each (function, binary)."""
    with (
        pretend_target(target),
        intercept_launches(lambda function, binary, *_: on_compile(function, binary)),
    ):
        yield
