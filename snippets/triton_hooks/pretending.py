"""A driver for a card that is not there, as a script sees it."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
import triton.testing

from snippets.triton_hooks.compiler import active_driver
from snippets.triton_hooks.finding import find

_OPTIONS = ("num_warps", "num_stages", "num_ctas")


def pretend_driver(
    target: Any,
    properties: dict[str, int],
    torch_device: Callable[[], torch.device],
    registers_and_spills: Callable[[dict[str, Any]], tuple[int, int]],
) -> AbstractContextManager[Any]:
    """With it a script can ask about the card, and load a binary and launch that."""

    def load_binary(name: str, binary: bytes, *_: Any) -> tuple[Any, ...]:
        registers, spilled_bytes = registers_and_spills({"cubin": binary})
        return None, None, registers, spilled_bytes // 4, 1024

    return active_driver(
        SimpleNamespace(
            get_current_target=lambda: target,
            get_active_torch_device=torch_device,
            get_current_device=lambda: 0,
            set_current_device=lambda device: None,
            get_current_stream=lambda device=None: 0,
            get_device_interface=lambda: torch.cuda,
            get_benchmarker=lambda: triton.testing.do_bench,
            get_empty_cache_for_benchmark=lambda: torch.zeros(1),
            clear_cache=lambda cache: None,
            launcher_cls=_launcher,
            utils=SimpleNamespace(
                get_device_properties=lambda device: dict(properties),
                load_binary=load_binary,
            ),
        )
    )


def _launcher(source: Any, about: Any) -> Callable[..., None]:
    """`binary[grid](...)` becomes a launch of the kernel that it was compiled from."""

    def launch(*args: Any) -> None:
        grid, values = args[:3], args[9:]
        taken = source.fn.arg_names  # a kernel may have a `num_stages` of its own
        options = {x: getattr(about, x) for x in _OPTIONS if x not in taken}
        source.fn.run(*values, grid=grid, warmup=False, **options)

    return launch


def around_launches(
    make: Callable[[Callable[[], Any], Any], Any],
) -> AbstractContextManager[Any]:
    """Hand `make` each launch, as a function that makes it, and its arguments."""
    kernels = find("jit", "KernelInterface")
    usual = kernels.__getitem__

    def with_grid(kernel: Any, grid: Any) -> Callable[..., Any]:
        return lambda *args, **kwargs: make(
            functools.partial(usual(kernel, grid), *args, **kwargs), [args, kwargs]
        )

    return mock.patch.object(kernels, "__getitem__", with_grid)


def allocate_scratch(binary: Any) -> None:
    """Ask `triton.set_allocator`'s function as a launch would. With none, it raises."""
    about: Any = getattr(binary, "metadata", None)
    if size := getattr(about, "global_scratch_size", 0):
        find("_allocation", "_allocator").get()(size, about.global_scratch_align, 0)
