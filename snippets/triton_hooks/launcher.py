"""See launches as they are made, and repeat one through Triton's launcher in C."""

import copy
import functools
import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple

import triton

from snippets.triton_hooks.finding import find

_KERNEL, _JIT = find("jit", "KernelInterface"), find("jit", "JITFunction")
_OWN_RUN, _KNOBS = _JIT.run, triton.knobs.runtime
_VERSION = tuple(map(int, triton.__version__.split(".")[:2]))
_PATCHING = threading.Lock()

MOST_DESCRIPTORS = 4096


def launches_are_watched() -> bool:
    """Whether a profiler or a debugger expects to see each launch go through Triton."""
    enter, leave = _KNOBS.launch_enter_hook, _KNOBS.launch_exit_hook
    return bool(
        _JIT.run is not _OWN_RUN
        or _KNOBS.debug
        or getattr(enter, "calls", enter)  # a chain of hooks, or one function
        or getattr(leave, "calls", leave)
    )


class Launch(NamedTuple):
    """`kernel[grid](*args, **kwargs)`, and the compiled kernel that it came to."""

    kernel: Any
    grid: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    binary: Any


@contextmanager
def launches_through(
    make: Callable[[Callable[[], Launch]], Any],
) -> Iterator[None]:
    """Hand `make` each launch of this thread, as a function that makes it."""
    thread = threading.get_ident()

    def with_grid(kernel: Any, grid: Any) -> Callable[..., Any]:
        launch = usual(kernel, grid)
        if threading.get_ident() != thread:
            return launch
        return lambda *args, **kwargs: make(
            lambda: Launch(kernel, grid, args, kwargs, launch(*args, **kwargs))
        )

    with _PATCHING:
        usual, _KERNEL.__getitem__ = _KERNEL.__getitem__, with_grid
        try:
            yield
        finally:
            _KERNEL.__getitem__ = usual


class Encoded(NamedTuple):
    """Stands for `encode(address of base)`: a descriptor as the card reads it."""

    encode: Callable[[int], Any]
    base: Any


def in_c(launch: Launch, stream: object) -> tuple[Callable[..., None], tuple] | None:
    """The C function that made `launch`, with its arguments; None if there is none.

    Among them stand `stream` for a stream's handle, tensors for their addresses, and
    `Encoded` descriptors. The function is valid while `launch.binary` is alive.
    """
    kernel, binary = launch.kernel, launch.binary
    if not isinstance(kernel, _JIT) or not _is_plain(binary) or callable(launch.grid):
        return None
    launcher = binary.run
    given = dict(zip(kernel.arg_names, launch.args, strict=False)) | launch.kwargs
    values = _expanded([given.get(p.name, p.default) for p in kernel.params], binary)
    call = launcher.launch
    if inspect.isfunction(call):  # wrapped, to encode the descriptors at every launch
        call = inspect.getclosurevars(call).nonlocals["launcher"]
    first = (*(*launch.grid, 1, 1)[:3], stream, binary.function)
    first += (launcher.launch_cooperative_grid, launcher.launch_pdl)
    scratch, about = (None, None), (binary.packed_metadata, None, None, None)
    if _VERSION == (3, 6):
        return call, (*first, *scratch, *about, *values)
    types = (launcher.arg_annotations, launcher.kernel_signature)
    return call, (*first, *about, *scratch, *types, values)


def _is_plain(binary: Any) -> bool:
    """Whether this is an NVIDIA kernel that needs nothing beyond its arguments."""
    about = binary.metadata
    return (
        (3, 6) <= _VERSION <= (3, 9)
        and about.target.backend == "cuda"
        and not (about.global_scratch_size or about.profile_scratch_size)
        and not getattr(about, "instrumentation_mode", "")
    )


def _expanded(values: Sequence[Any], binary: Any) -> tuple[Any, ...]:
    """A descriptor, Triton's or Gluon's, reaches a kernel as several arguments."""
    formats = iter(getattr(binary.metadata, "tensordesc_meta", None) or ())
    expanded: list[Any] = []
    for value in values:
        if not hasattr(value, "block_shape"):
            expanded.append(value)
            continue
        form = next(formats, None)
        first, *rest = _descriptor_arguments(value, form)
        if form is not None:  # otherwise the card has no copy engine, and gets pointers
            first = Encoded(_encoder(value, form), value.base)
        expanded += [first, *rest]
    return tuple(expanded)


def _descriptor_arguments(descriptor: Any, form: Any) -> list[Any]:
    expand = find("driver", "make_tensordesc_arg", "triton.backends.nvidia")
    return expand(descriptor, form, *([None] if _VERSION >= (3, 8) else []))


def describing_like(descriptor: Any) -> Callable[[Any], Any]:
    """A function that describes another tensor of the same layout in the same way."""
    empty = copy.copy(descriptor)
    empty.base = None  # the tensor must not be kept alive

    def describe(base: Any) -> Any:
        new = copy.copy(empty)
        new.base = base
        return new

    return describe


def _encoder(descriptor: Any, form: Any) -> Callable[[int], Any]:
    describe, device = describing_like(descriptor), descriptor.base.get_device()

    def encode(address: int) -> Any:
        # This needs a CUDA context, which a new thread does not have until it asks.
        triton.runtime.driver.active.set_current_device(device)
        base = SimpleNamespace(data_ptr=lambda: address)
        return _descriptor_arguments(describe(base), form)[0]

    return functools.partial(_once, encode)


@functools.lru_cache(MOST_DESCRIPTORS)
def _once(encode: Callable[[int], Any], address: int) -> Any:
    """The allocator hands out the same few addresses, step after step."""
    return encode(address)
