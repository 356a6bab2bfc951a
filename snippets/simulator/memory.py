"""Tell memory that nobody has written, and see whether the script reads any.

During a trace, `torch.empty` and its like fill a tensor with a *mark*: as a float a NaN
that no computation gives, and as an integer a very large one. Whoever writes an element
removes its mark. Bytes and 16-bit integers have no value to spare for one.
"""

import contextlib
import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from snippets.paths import is_readers
from snippets.torch_hooks import set_deterministic

# By the size of an element.
MARKS = {2: 0x7FED, 4: 0x7FEDCAFE, 8: 0x7FFDCAFE7FEDCAFE}


def marked_lanes(data: np.ndarray, dtype: str) -> np.ndarray:
    """Which of the values that a kernel got from a tensor of `dtype` are marks."""
    if data.itemsize not in MARKS or dtype.endswith("int16"):
        return np.zeros(data.shape, bool)
    return data.view(f"i{data.itemsize}") == MARKS[data.itemsize]


def _as_integers(tensor: torch.Tensor) -> torch.Tensor | None:
    size = tensor.element_size()
    if size == 1 or tensor.is_complex() or str(tensor.dtype).endswith("int16"):
        return None
    return tensor.detach().view(getattr(torch, f"int{8 * size}"))


def marked(tensor: torch.Tensor) -> np.ndarray:
    """Which elements hold a mark, counted row by row."""
    if (bits := _as_integers(tensor)) is None:
        return np.zeros(tensor.numel(), bool)
    return (bits.cpu().numpy() == MARKS[tensor.element_size()]).ravel()


def looks_empty(tensor: torch.Tensor) -> np.ndarray:
    """Marks, and what PyTorch itself puts in the memory that it allocates."""
    if tensor.is_floating_point() or tensor.is_complex():
        empty = tensor.isnan()
    elif tensor.element_size() > 1:
        empty = tensor == torch.iinfo(tensor.dtype).max
    else:  # True, 127 and 255 are everyday values
        return np.zeros(tensor.numel(), bool)
    return empty.flatten().cpu().numpy() | marked(tensor)


def _has_memory(x: Any) -> bool:
    is_plain = type(x) is torch.Tensor or type(x).__name__ == "Parameter"
    return is_plain and x.layout == torch.strided and not x.is_meta


@contextlib.contextmanager
def marking() -> Iterator[None]:
    """Mark what a `with` block allocates, in backward passes and operators too."""

    def marker(allocate: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
        @functools.wraps(allocate)
        def allocate_and_mark(*args: Any, **kwargs: Any) -> torch.Tensor:
            tensor = allocate(*args, **kwargs)
            if _has_memory(tensor) and (bits := _as_integers(tensor)) is not None:
                bits.fill_(MARKS[tensor.element_size()])
            return tensor

        return allocate_and_mark

    with torch.device("cpu"):  # the first use of a default device lists the real ones
        torch.empty(0)
    was_on = torch.are_deterministic_algorithms_enabled()
    warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    with contextlib.ExitStack() as stack:
        # In this mode PyTorch fills with NaN what it allocates by any other way.
        set_deterministic(True, warn_only=warn_only or not was_on)
        stack.callback(set_deterministic, was_on, warn_only=warn_only)
        for owner, names in (
            (torch, ("empty", "empty_like", "empty_strided")),
            (torch.Tensor, ("new_empty", "new_empty_strided")),
        ):
            for name in names:
                allocate = marker(getattr(owner, name))
                stack.enter_context(mock.patch.object(owner, name, allocate))
        yield


# These take nothing from the values of their first tensor.
DESCRIBING = {
    "__get__", "__set__", "__len__", "__hash__", "size", "stride", "dim", "ndimension",
    "numel", "nelement", "element_size", "data_ptr", "storage_offset", "storage",
    "untyped_storage", "get_device", "requires_grad_", "retain_grad", "register_hook",
    "record_stream", "zero_", "fill_", "copy_", "__setitem__", "normal_", "uniform_",
    "random_", "index_put_", "index_copy_", "index_fill_", "masked_fill_", "scatter_",
}  # fmt: skip
# These hand on values unseen, marks and all. So does whatever returns a view.
MOVING = {
    "clone", "cpu", "cuda", "to", "contiguous", "reshape", "flatten", "__getitem__",
    "index_select", "gather", "masked_select", "masked_fill", "where", "tril", "triu",
    "cat", "stack", "pin_memory",
}  # fmt: skip


class ScriptReads(TorchFunctionMode):
    """Which storages the script has read, of those that it was told to `watch`."""

    def __init__(self) -> None:
        super().__init__()
        self.in_launch = False  # the interpreter makes PyTorch calls of its own
        self.launches = 0
        self.clean: set[int] = set()
        # Those in which it read a mark: the file and line, and how many it read.
        self.unwritten: dict[int, tuple[str, int, int]] = {}
        self._numbers: Any = weakref.WeakKeyDictionary()

    def watch(self, tensor: torch.Tensor, number: int) -> None:
        self._numbers[tensor.untyped_storage()] = number

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if self.in_launch or torch.compiler.is_compiling() or not self._numbers:
            return function(*args, **kwargs)
        describes = name in DESCRIBING or name.startswith(("is_", "new_"))
        given = [*args[describes or name.endswith(("_like", "_as")) :]]
        given += [value for key, value in kwargs.items() if key != "out"]
        watched = {x: n for x in _tensors(given) if (n := self._number(x)) is not None}
        launches, result = self.launches, function(*args, **kwargs)
        if not watched or self.launches > launches:  # a kernel answers for itself
            return result
        made = [] if name.endswith("_") and name[0] != "_" else _tensors([result])
        for tensor, number in watched.items():
            if name in MOVING and all(x.dtype == tensor.dtype for x in made):
                for copy in made:
                    self.watch(copy, number)
            elif not made or any(self._number(x) != number for x in made):
                self._read(tensor, number)
        return result

    def _number(self, tensor: torch.Tensor) -> int | None:
        with contextlib.suppress(NotImplementedError):  # as under torch.func.vmap
            return self._numbers.get(tensor.untyped_storage())
        return None

    def _read(self, tensor: torch.Tensor, number: int) -> None:
        if not (count := int(marked(tensor).sum())):
            self.clean.add(number)
        elif number not in self.unwritten:
            self.unwritten[number] = (*readers_line(), count)


def _tensors(values: Any) -> list[torch.Tensor]:
    found = []
    for value in values:
        if isinstance(value, tuple | list):
            found += _tensors(value)
        elif _has_memory(value):
            found.append(value)
    return found


def readers_line(beyond: str = "") -> tuple[str, int]:
    """The reader's file and line that led here, by way of the package `beyond`."""
    frame = sys._getframe(1)
    while frame.f_back and not frame.f_globals.get("__name__", "").startswith(beyond):
        frame = frame.f_back
    while frame.f_back and not is_readers(frame.f_code.co_filename):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
