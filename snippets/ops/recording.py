"""Run a function once, and write down what it allocated and launched.

The replay that comes of it holds no checks, no views and no choice of tiles, so it is
right only for arguments of the same signature. `keeping` sees to that.
"""

import contextlib
import inspect
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from snippets import torch_hooks
from snippets.ops import replaying
from snippets.ops.replaying import Call, tensors_in
from snippets.triton_hooks import launcher

_aten = torch.ops.aten
ALLOCATIONS = {
    _aten.empty,
    _aten.empty_like,
    _aten.empty_strided,
    _aten.new_empty,
    _aten.new_empty_strided,
}


class _Thread(threading.local):
    recording: "_Recording | None" = None


_this_thread = _Thread()


def is_under_way() -> bool:
    """Whether this thread is inside a call that is being written down."""
    return _this_thread.recording is not None


def mark_changed(x: Tensor) -> None:
    """Tell autograd that a kernel wrote to `x`, now and at every replay."""
    if recording := _this_thread.recording:
        recording.mark_changed(x)
    else:
        increment_version(x)


def record(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, Callable[..., Any]]:
    """The result of the call, and a function that does the same to other tensors.

    The second is `function` itself if the call did what cannot be repeated blindly,
    such as reading a value. Otherwise its docstring is its source.
    """
    bound = inspect.signature(function).bind(*args, **kwargs)
    recording = _this_thread.recording = _Recording(dict(bound.arguments))
    bound.arguments.update(recording.arguments)
    try:
        with (
            launcher.launches_through(recording.launch),
            torch_hooks.operators_through(recording.operator),
        ):
            result = function(*bound.args, **bound.kwargs)
    finally:
        _this_thread.recording = None
    if recording.is_repeatable:
        with contextlib.suppress(replaying.UnrepeatableError):
            function = replaying.write(
                recording.arguments, recording.allocations, recording.steps, result
            )
    return recording.as_given(result), function


def _apart(x: Tensor) -> Tensor:
    """The memory of `x` in a storage of its own, even if other arguments share it."""
    storage = x.untyped_storage()[:]
    return x.new_empty(0).set_(storage, x.storage_offset(), x.shape, x.stride())


class _Recording:
    """The steps of one call, and the memory that they used."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.given = given
        self.arguments = {
            name: _apart(x) if isinstance(x, Tensor) else x for name, x in given.items()
        }
        tensors = tensors_in(list(self.arguments.values()))
        self.device = tensors[0].device
        self.storages = set(map(torch_hooks.storage_of, tensors))
        self.allocations: list[Tensor] = []
        self.steps: list[Call | launcher.Launch] = []
        self.is_repeatable, self.is_launching = True, False

    def launch(self, make: Callable[[], launcher.Launch]) -> Any:
        self.is_launching = True  # what Triton itself asks of PyTorch is not a step
        try:
            self.steps.append(made := make())
        finally:
            self.is_launching = False
        return made.binary

    def operator(self, operator: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        result = operator(*args, **kwargs)
        if not self.is_launching and operator.overloadpacket is not _aten.result_type:
            self.note(operator, args, kwargs, result)
        return result

    def note(self, operator: Any, args: tuple, kwargs: dict, result: Any) -> None:
        operands = tensors_in([*args, *kwargs.values()])
        used = set(map(torch_hooks.storage_of, operands))
        made = set(map(torch_hooks.storage_of, tensors_in(result)))
        if used and used.isdisjoint(self.storages):  # work on the host's own constants
            self.is_repeatable &= not any(x.is_cuda for x in operands)
        elif torch_hooks.changes_an_argument(operator):
            self.steps.append(Call(operator, args, kwargs))
        elif made and made <= used:
            pass  # a view, which the step that uses it will describe
        elif not isinstance(result, Tensor) or result.device != self.device:
            self.is_repeatable &= not used  # Python may have looked at values
        elif operator.overloadpacket in ALLOCATIONS:
            self.storages |= made
            self.allocations.append(result)
        else:
            self.storages |= made
            self.steps.append(Call(operator, args, kwargs, result))
            self.is_repeatable &= torch.Tag.dynamic_output_shape not in operator.tags

    def mark_changed(self, x: Tensor) -> None:
        increment_version(self.as_given(x))
        self.steps.append(Call(increment_version, (x,), {}))

    def as_given(self, value: Any) -> Any:
        """`value`, with the caller's own tensors in place of their stand-ins."""
        if type(value) in (tuple, list):
            return type(value)(map(self.as_given, value))
        for name, x in self.arguments.items():
            if x is value:
                return self.given[name]
            storages = list(map(torch_hooks.storage_of, tensors_in([x, value])))
            if len(storages) == 2 and storages[0] == storages[1]:
                layout = value.shape, value.stride(), value.storage_offset()
                view = self.given[name].as_strided(*layout)
                return view if view.dtype == value.dtype else view.view(value.dtype)
        return value
