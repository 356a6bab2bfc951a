"""Turn the steps of a recorded call into a Python function that repeats them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from snippets import torch_hooks
from snippets.triton_hooks import launcher

STREAM = object()


class UnrepeatableError(Exception):
    """What was done depends on more than the signature."""


class Call(NamedTuple):
    """A step that PyTorch takes, and its result if that is in new memory."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    new: Tensor | None = None


def tensors_in(value: object) -> list[Tensor]:
    if isinstance(value, tuple | list):
        return [x for part in value for x in tensors_in(part)]
    return [value] if isinstance(value, Tensor) else []


def write(
    arguments: dict[str, Any],
    allocations: Sequence[Tensor],
    steps: Sequence[Call | launcher.Launch],
    result: Any,
) -> Callable[..., Any]:
    """A function of `arguments`, no two of which share a storage.

    Its docstring is its source, in which only names and whole numbers are spelt out.
    """
    writer = _Writer(arguments, allocations)
    for x in tensors_in(result):
        writer.allocate_as(x)
    for step in steps:
        writer.launch(step) if isinstance(step, launcher.Launch) else writer.call(step)
    returned, call = writer.value(result), f"replay({', '.join(arguments)})"
    lines = [*writer.lines, f"return {returned}"]
    if writer.device.type == "cuda":
        current = writer.constant(torch_hooks.current_device(), "device")
        switch, index = (
            writer.constant(torch.cuda.device, "switch"),
            writer.device.index,
        )
        lines[:0] = [
            f"if {current}() != {index}:",
            f"    with {switch}({index}):",
            f"        return {call}",
        ]
    source = "\n    ".join([f"def {call}:", *lines])
    exec(source, writer.constants)
    replay = writer.constants["replay"]
    replay.__doc__ = source
    return replay


class _Writer:
    def __init__(
        self, arguments: dict[str, Any], allocations: Sequence[Tensor]
    ) -> None:
        given = {name: x for name, x in arguments.items() if isinstance(x, Tensor)}
        self.device = next(iter(given.values())).device
        # By storage: the variable that holds each piece of memory, and as what tensor.
        self.names = {torch_hooks.storage_of(x): name for name, x in given.items()}
        self.owners = {
            torch_hooks.storage_of(x): x for x in [*given.values(), *allocations]
        }
        self.given = set(self.names)
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}

    def allocate_as(self, result: Tensor) -> None:
        """Give new memory the shape in which it is returned, which saves a view."""
        key = torch_hooks.storage_of(result)
        if key in self.owners and key not in self.given:
            owner = self.owners[key]
            alike = owner.dtype == result.dtype and owner.numel() == result.numel()
            if alike and owner.is_contiguous() and result.is_contiguous():
                self.owners[key] = result

    def launch(self, step: launcher.Launch) -> None:
        if (found := launcher.in_c(step, STREAM)) is None:
            self.call(Call(step.kernel[step.grid], step.args, step.kwargs))
            return
        arguments = self.value(found[1], by_address=True)
        self.lines.append(self.constant(found[0], step.kernel.__name__) + arguments)
        self.constant(step.binary)  # its code is unloaded when it dies

    def call(self, step: Call) -> None:
        listed = [self.value(x) for x in step.args]
        listed += [f"{name}={self.value(x)}" for name, x in step.kwargs.items()]
        line = f"{self.constant(step.function, 'call')}({', '.join(listed)})"
        self.lines.append(
            line if step.new is None else f"{self.name(step.new)} = {line}"
        )

    def value(self, value: Any, by_address: bool = False) -> str:
        if isinstance(value, Tensor):
            return self.address(value) if by_address else self.view(value)
        if isinstance(value, launcher.Encoded):
            return (
                f"{self.constant(value.encode, 'encode')}({self.address(value.base)})"
            )
        if value is STREAM:
            stream = torch_hooks.current_stream(self.device)
            return f"{self.constant(stream, 'stream')}()"
        if isinstance(base := getattr(value, "base", None), Tensor):
            describe = self.constant(launcher.describing_like(value), "describe")
            return f"{describe}({self.view(base)})"
        if type(value) in (tuple, torch.Size) or (
            type(value) is list and tensors_in(value)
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

    def name(self, x: Tensor) -> str:
        key = torch_hooks.storage_of(x)
        self.names[key], self.owners[key] = f"_tensor_{len(self.lines)}", x
        return self.names[key]

    def owner(self, x: Tensor) -> tuple[str, Tensor]:
        """Whose memory `x` is in. New memory is allocated when it is first needed."""
        key = torch_hooks.storage_of(x)
        if key not in self.owners:
            raise UnrepeatableError  # a tensor that was neither given nor made
        owner = self.owners[key]
        if key not in self.names:
            empty = self.constant(torch_hooks.allocator(owner.device), "empty")
            layout = self.value((owner.shape, owner.stride(), owner.dtype))
            self.lines.append(f"{self.name(owner)} = {empty}{layout}")
        return self.names[key], owner

    def address(self, x: Tensor) -> str:
        name, owner = self.owner(x)
        skip = _start(x) - _start(owner)
        return f"{name}.data_ptr()" + (f" + {skip}" if skip else "")

    def view(self, x: Tensor) -> str:
        text, owner = self.owner(x)
        if x.element_size() != owner.element_size():
            raise UnrepeatableError
        layout = (x.shape, x.stride(), x.storage_offset() - owner.storage_offset())
        if layout != (owner.shape, owner.stride(), 0):
            is_given = torch_hooks.storage_of(x) in self.given
            view = self.constant(_view if is_given else torch_hooks.reinterpret, "view")
            text = f"{view}({text}, {', '.join(map(self.value, layout))})"
        if x.dtype != owner.dtype:
            text += f".view({self.constant(x.dtype)})"
        return text


def _start(x: Tensor) -> int:
    return int(x.storage_offset()) * x.element_size()


def _view(x: Tensor, shape: tuple, strides: tuple, skip: int) -> Tensor:
    """A view that autograd knows of, since the caller may change `x` later."""
    return x.as_strided(shape, strides, x.storage_offset() + skip)
