"""Stop a kernel on the interpreter before it touches memory outside its tensors.

An address alone cannot tell an overrun of `x` from an honest read of the tensor next
to it. So each pointer argument gets its own number in the unused top bits of its
address. Arithmetic carries the number along, and it comes off again at the access.
"""

import functools
import inspect
import itertools
import linecache
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import numpy as np
import torch

from snippets import runtime, triton_hooks
from snippets.errors import UserError
from snippets.simulator import findings, strides
from snippets.simulator.card import as_on_a_card
from snippets.simulator.findings import OutOfBoundsError
from snippets.simulator.launches import Function, Launch, Program, Site
from snippets.simulator.views import View

ADDRESS_BITS = 50


@contextmanager
def bounds_checked() -> Iterator[None]:
    """Raise `OutOfBoundsError` at the first stray access in a `with` block.

    Nothing is recorded, so it is cheap enough to leave on in tests. Like `tracing`, it
    needs the interpreter, and has it compute as a card does.
    """
    with watching(BoundsCheck()):
        yield


@contextmanager
def watching(watcher: "BoundsCheck") -> Iterator[None]:
    if not runtime.INTERPRETED:
        raise UserError(
            "tracing needs Triton's CPU interpreter, and this process runs kernels on "
            "the GPU. Use snippets.inspection.trace_script(path), which starts a "
            "process of its own, or set TRITON_INTERPRET=1 before Python starts."
        )
    with as_on_a_card(), triton_hooks.watch_interpreter(watcher):
        yield


class BoundsCheck:
    """A `triton_hooks.Watcher` that checks each access against its own tensor."""

    def __init__(self) -> None:
        self.current = Launch("")
        self.running: Program = (0, 0, 0)
        self.tensors: list[torch.Tensor] = []
        self._addresses: list[int] = []
        self._numbers: dict[int, int] = {}
        self._storages: Any = weakref.WeakKeyDictionary()
        self._storage_numbers = itertools.count()
        self.integers: list[int] = []

    @contextmanager
    def launch(self, kernel: Callable[..., Any]) -> Iterator[None]:
        self.current = Launch(kernel.__name__)
        try:
            yield
        finally:
            self.tensors = []

    def arguments(self, given: dict[str, Any], on_host: dict[str, Any]) -> None:
        self._addresses, self._numbers = [], {}
        self.integers = [value for value in given.values() if type(value) is int]
        for parameter, value in given.items():
            name = parameter.removesuffix("_ptr")
            name = parameter if name in given or not name else name
            found = _tensors_in(name, value), _tensors_in(name, on_host[parameter])
            for (label, tensor), (_, host) in zip(*found, strict=True):
                self._numbers[id(host)] = len(self.tensors)
                tensor = getattr(tensor, "base", tensor)  # from triton.reinterpret
                self.tensors.append(tensor)
                self.current.tensors.append(self.view(label, tensor))
                tag = len(self.tensors) << ADDRESS_BITS
                self._addresses.append(tag + host.data_ptr())

    def view(self, name: str, tensor: torch.Tensor) -> View:
        storage, itemsize = tensor.untyped_storage(), tensor.element_size()
        if storage not in self._storages:
            self._storages[storage] = next(self._storage_numbers)
        return View(
            name=name,
            shape=tuple(tensor.shape),
            strides=tuple(tensor.stride()),
            dtype=str(tensor.dtype).removeprefix("torch."),
            itemsize=itemsize,
            storage=self._storages[storage],
            start=int(tensor.storage_offset()),
            storage_size=storage.nbytes() // itemsize,
        )

    def address(self, on_host: Any) -> int:
        return self._addresses[self._numbers[id(on_host)]]

    def grid(self, grid: Program) -> None:
        self.current.grid = grid

    def program(self, program: Program) -> None:
        self.running = program

    def access(self, addresses: Any, mask: Any, width: int, values: Any) -> Any:
        signed = np.atleast_1d(addresses).astype(np.int64)
        mask = np.broadcast_to(np.asarray(mask, bool), signed.shape)
        tags = (signed + (1 << ADDRESS_BITS - 1)) >> ADDRESS_BITS
        if tags.min() == tags.max():
            self._check(int(tags.flat[0]), signed, mask, width, values)
        else:  # tl.where chose between the pointers of two tensors
            for tag in np.unique(tags[mask]):
                own = tags == tag
                part = values if values is None else values[own]
                self._check(int(tag), signed[own], mask[own], width, part)
        return np.asarray(addresses & np.uint64((1 << ADDRESS_BITS) - 1))

    def _check(
        self, tag: int, addresses: np.ndarray, mask: np.ndarray, width: int, values: Any
    ) -> None:
        if tag == 0 or not self.tensors:
            self.on_unknown_pointer()
            return
        number = min(max(tag, 1), len(self.tensors)) - 1
        view = self.current.tensors[number]
        byte_offsets = addresses - self._addresses[number]
        if width > view.itemsize:  # a pointer cast to a wider type takes several
            steps = np.arange(0, width, view.itemsize)
            byte_offsets = byte_offsets[..., None] + steps
            mask = np.broadcast_to(mask[..., None], byte_offsets.shape)
            width, values = view.itemsize, None
        offsets = byte_offsets[mask] // view.itemsize
        if view.is_dense:
            stray = offsets[(offsets < 0) | (offsets >= view.span)]
        else:
            stray = offsets[view.locate(offsets) < 0]
        error = None
        if len(stray):
            site, _ = site_in_progress()
            fits = [
                other
                for other in strides.exchanges(view)
                if site.has_mask and (other.locate(offsets) >= 0).all()
            ]
            given = next((x for x in self.swapped(view) if x in fits), None)
            finding = findings.out_of_bounds(
                self.current, self.running, site, view, stray, given, bool(fits)
            )
            error = OutOfBoundsError(finding)
        self.on_access(number, byte_offsets, mask, width, values, error)
        if error:
            raise error

    def swapped(self, view: View) -> Iterator[View]:
        """`view` with its strides in a wrong order in which this launch has them."""
        return strides.swapped_views(view, self.current.tensors, self.integers)

    def on_access(
        self,
        number: int,
        byte_offsets: np.ndarray,
        mask: np.ndarray,
        width: int,
        values: np.ndarray | None,
        error: OutOfBoundsError | None,
    ) -> None:
        """For a recorder: an access to the launch's tensor `number` was checked."""

    def undefined(self) -> bool:
        return False

    def on_unknown_pointer(self) -> None:
        """For a recorder: an access went through a pointer that was no argument."""


def _tensors_in(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(value, "data_ptr"):
        yield name, value
    elif isinstance(value, tuple):
        for position, item in enumerate(value):
            yield from _tensors_in(f"{name}[{position}]", item)
    elif hasattr(value, "block_shape"):
        yield from _tensors_in(name.removesuffix("_desc"), value.base)


def site_in_progress() -> tuple[Site, tuple[int, ...]]:
    """The access that is being checked, and a key for the calls that led to it."""
    operation, has_mask, frames = triton_hooks.access_in_progress()
    code = frames[0].f_code
    function, line, last = _position(code, code.co_filename, frames[0].f_lasti)
    route = tuple(frame.f_lasti for frame in frames)
    return Site(function, line, last, operation, has_mask), route


@functools.lru_cache(maxsize=1024)
def _position(code: CodeType, file: str, instruction: int) -> tuple[Function, int, int]:
    first = code.co_firstlineno
    lines = inspect.getblock(linecache.getlines(file)[first - 1 :] or [""])
    function = Function(code.co_name, file, first, tuple(map(str.rstrip, lines)))
    line, last, *_ = list(code.co_positions())[instruction // 2]
    return function, line or first, last or line or first
