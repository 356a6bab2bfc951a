"""Run a function once, and write down what it allocated and launched as a new one.

The new function holds no checks, no views and no choice of tiles, so it is right only
for arguments of the same signature. `keeping` sees to that.
"""

import inspect
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from snippets import torch_hooks
from snippets.triton_hooks import launcher

_aten = torch.ops.aten
ALLOCATIONS = {
    _aten.empty,
    _aten.empty_like,
    _aten.empty_strided,
    _aten.new_empty,
    _aten.new_empty_strided,
}
STREAM = object()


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
        torch.autograd.graph.increment_version(x)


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
    try:
        replay = _Writer(recording).function(result)
    except _UnrepeatableError:
        replay = function
    return recording.as_given(result), replay


class _UnrepeatableError(Exception):
    """What was done depends on more than the signature."""


def _tensors(value: object) -> list[Tensor]:
    if isinstance(value, tuple | list):
        return [x for part in value for x in _tensors(part)]
    return [value] if isinstance(value, Tensor) else []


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
        self.device = _tensors(list(given.values()))[0].device
        # By storage: each argument's name, and the first tensor in any memory in use.
        self.names = {
            torch_hooks.storage_of(x): name
            for name, x in self.arguments.items()
            if isinstance(x, Tensor)
        }
        self.owners = {key: self.arguments[name] for key, name in self.names.items()}
        self.allocated: set[int] = set()
        # Each is a launch, or an operator with its arguments and any new result.
        self.steps: list[Any] = []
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
        operands = _tensors([*args, *kwargs.values()])
        used = set(map(torch_hooks.storage_of, operands))
        made = {torch_hooks.storage_of(x): x for x in _tensors(result)}
        if used and used.isdisjoint(self.owners):  # work on the host's own constants
            self.is_repeatable &= not any(x.is_cuda for x in operands)
        elif torch_hooks.changes_an_argument(operator):
            self.steps.append((operator, args, kwargs, None))
        elif made and made.keys() <= used:
            pass  # a view, which the step that uses it will describe
        elif not isinstance(result, Tensor) or result.device != self.device:
            self.is_repeatable &= not used  # Python may have looked at values
        elif operator.overloadpacket in ALLOCATIONS:
            self.owners |= made
            self.allocated |= made.keys()
        else:
            self.owners |= made
            self.steps.append((operator, args, kwargs, result))
            self.is_repeatable &= torch.Tag.dynamic_output_shape not in operator.tags

    def mark_changed(self, x: Tensor) -> None:
        mark = torch.autograd.graph.increment_version
        if name := self.names.get(torch_hooks.storage_of(x)):
            mark(self.given[name])
            self.steps.append((mark, (self.arguments[name],), {}, None))

    def as_given(self, result: Any) -> Any:
        """The caller's own tensor, if the function returned its stand-in."""
        names = [name for name, x in self.arguments.items() if x is result]
        return self.given[names[0]] if names else result


class _Writer:
    """Turns a recording into Python. Only names and whole numbers become source."""

    def __init__(self, recording: _Recording) -> None:
        self.recording = recording
        self.names, self.owners = dict(recording.names), dict(recording.owners)
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}

    def function(self, result: Any) -> Callable[..., Any]:
        recording = self.recording
        if not recording.is_repeatable:
            raise _UnrepeatableError
        for x in _tensors(result):
            self.allocate_as(x)
        for step in recording.steps:
            if isinstance(step, launcher.Launch):
                self.launch(step)
            else:
                self.call(*step)
        self.lines.append(f"return {self.value(result)}")
        if recording.device.type == "cuda" and torch.cuda.device_count() > 1:
            guard = f"{self.constant(torch.cuda.device)}({recording.device.index})"
            self.lines = [f"with {guard}:", *(f"    {line}" for line in self.lines)]
        head = f"def replay({', '.join(recording.given)}):"
        source = "\n    ".join([head, *self.lines])
        exec(source, self.constants)
        replay = self.constants.pop("replay")
        replay.__doc__ = source
        return replay

    def allocate_as(self, result: Tensor) -> None:
        """Give new memory the shape in which it is returned, which saves a view."""
        key = torch_hooks.storage_of(result)
        if key in self.recording.allocated:
            owner = self.owners[key]
            alike = owner.dtype == result.dtype and owner.numel() == result.numel()
            if alike and owner.is_contiguous() and result.is_contiguous():
                self.owners[key] = result
        elif key in self.names and result is not self.owners[key]:
            raise _UnrepeatableError  # a view of an argument, which autograd must know

    def launch(self, step: launcher.Launch) -> None:
        if (found := launcher.in_c(step, STREAM)) is None:
            self.call(step.kernel[step.grid], step.args, step.kwargs, None)
            return
        self.constant(step.binary, "binary")  # its code is unloaded when it dies
        name = self.constant(found[0], step.kernel.__name__)
        self.lines.append(f"{name}{self.value(found[1], by_address=True)}")

    def call(
        self, function: Any, args: tuple, kwargs: dict, new: Tensor | None
    ) -> None:
        listed = [self.value(x) for x in args]
        listed += [f"{name}={self.value(x)}" for name, x in kwargs.items()]
        call = f"{self.constant(function, 'call')}({', '.join(listed)})"
        self.lines.append(call if new is None else f"{self.new_name(new)} = {call}")

    def value(self, value: Any, by_address: bool = False) -> str:
        if isinstance(value, Tensor):
            return self.address(value) if by_address else self.view(value)
        if isinstance(value, launcher.Encoded):
            return (
                f"{self.constant(value.encode, 'encode')}({self.address(value.base)})"
            )
        if value is STREAM:
            stream = torch_hooks.current_stream(self.recording.device)
            return f"{self.constant(stream, 'stream')}()"
        if isinstance(base := getattr(value, "base", None), Tensor):
            describe = self.constant(launcher.describing_like(value), "describe")
            return f"{describe}({self.view(base)})"
        if type(value) in (tuple, torch.Size) or (
            type(value) is list and _tensors(value)
        ):
            parts = ", ".join([self.value(part, by_address) for part in value])
            comma = "," * (len(value) == 1)
            return f"[{parts}]" if type(value) is list else f"({parts}{comma})"
        if value is None or type(value) in (int, bool):
            return repr(value)
        return self.constant(value)

    def constant(self, value: object, kind: str = "constant") -> str:
        name = f"_{kind}_{len(self.constants)}"
        self.constants[name] = value
        return name

    def new_name(self, x: Tensor) -> str:
        name = self.names[torch_hooks.storage_of(x)] = f"_tensor_{len(self.lines)}"
        return name

    def owner(self, x: Tensor) -> tuple[str, Tensor]:
        """Whose memory `x` is in. New memory is allocated when it is first needed."""
        key = torch_hooks.storage_of(x)
        if key not in self.owners:
            raise _UnrepeatableError  # a tensor that was neither given nor made
        owner = self.owners[key]
        if key not in self.names:
            empty = self.constant(torch_hooks.allocator(owner.device), "empty")
            layout = self.value((owner.shape, owner.stride(), owner.dtype))
            self.lines.append(f"{self.new_name(owner)} = {empty}{layout}")
        return self.names[key], owner

    def address(self, x: Tensor) -> str:
        name, owner = self.owner(x)
        skip = _start(x) - _start(owner)
        return f"{name}.data_ptr()" + (f" + {skip}" if skip else "")

    def view(self, x: Tensor) -> str:
        text, owner = self.owner(x)
        if x.element_size() != owner.element_size():
            raise _UnrepeatableError
        layout = (x.shape, x.stride(), x.storage_offset() - owner.storage_offset())
        if layout != (owner.shape, owner.stride(), 0):
            view = self.constant(torch_hooks.reinterpret, "view")
            text = f"{view}({text}, {', '.join(map(self.value, layout))})"
        if x.dtype != owner.dtype:
            text += f".view({self.constant(x.dtype)})"
        return text


def _start(x: Tensor) -> int:
    return int(x.storage_offset()) * x.element_size()
