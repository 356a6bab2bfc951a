"""Let a script that was written for a GPU run, unchanged, on the CPU.

Tensors that it asks to have on "cuda" are made on the CPU, and its questions about the
card get an H100's answers. Only the reader's own code is told so: PyTorch and Triton
still see the truth. Nothing is timed, because the interpreter's times mean nothing.
"""

import functools
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from snippets.compiling.cards import H100, Card
from snippets.compiling.checking import gpu_target
from snippets.compiling.compiler import registers_and_spills
from snippets.paths import is_readers
from snippets.running import answers, timing
from snippets.running.placement import CUDA, Placement, is_cuda
from snippets.running.timing import UNTIMED
from snippets.triton_hooks.pretending import pretend_driver

__all__ = ["CARD", "CUDA", "UNTIMED", "gpu_stand_in", "is_readers"]

CARD = answers.torch_properties(H100)
Note = Callable[[str], None]


@contextmanager
def gpu_stand_in(
    note: Note,
    card: Card = H100,
    strict: bool = False,
    fooled: Callable[[str], bool] = is_readers,
) -> Iterator[Placement]:
    """Stand in for a GPU in a `with` block. `note` is told what was left out.

    With `strict`, a tensor that was never put on the card is known to be on the host.
    Code in the files that are `fooled` believes in the card.
    """
    placement = Placement(fooled, strict)
    for_readers = answers.answers(card, note) | _on_the_cpu() | _left_out(note)
    patches = {
        **{name: _either(name, one, placement) for name, one in for_readers.items()},
        **timing.patches(note),
        "torch.autocast.__init__": _autocast(),
        "torch.library.Library.impl": _registering(placement),
    }
    driver = pretend_driver(
        gpu_target(card.target),
        answers.triton_properties(card),
        placement.claimed,
        registers_and_spills,
    )
    with ExitStack() as stack:
        for name, replacement in patches.items():
            stack.enter_context(mock.patch(name, replacement))
        stack.enter_context(driver)
        stack.enter_context(placement.pretending())
        yield placement


def _either(name: str, answer: Callable[..., Any], placement: Placement) -> Any:
    """What calls `answer` for the reader's code, and the real `name` for any other."""
    original = pkgutil.resolve_name(name)

    def call(*args: Any, **kwargs: Any) -> Any:
        for_reader = placement.is_called_by_reader(sys._getframe(1))
        return (answer if for_reader else original)(*args, **kwargs)

    if not isinstance(original, type):
        return functools.wraps(original)(call)

    # PyTorch's own annotations and checks need it to stay a class.
    class Either(type(original)):  # type: ignore[misc]
        __call__ = staticmethod(call)

        def __instancecheck__(cls, instance: object) -> bool:
            return issubclass(type(instance), cls)

        def __subclasscheck__(cls, kind: type) -> bool:
            return original in kind.__mro__ or answer in kind.__mro__

    return Either(original.__name__, (original,), {"__module__": original.__module__})


def _on_the_cpu() -> dict[str, Callable[..., Any]]:
    """These take the name of a device, and work as well with the CPU's."""

    def moved(name: str, *usual: str) -> Callable[..., Any]:
        original = pkgutil.resolve_name(name)
        cpu = lambda x: "cpu" if is_cuda(x) else x
        return lambda *args, **kwargs: original(
            *map(cpu, args or usual), **{key: cpu(x) for key, x in kwargs.items()}
        )

    def default_device() -> torch.device:
        return CUDA if is_cuda(device := torch.get_default_device()) else device

    names = "Generator get_autocast_dtype amp.custom_fwd amp.custom_bwd load"
    return {
        **{f"torch.{name}": moved(f"torch.{name}") for name in names.split()},
        "torch.get_default_device": default_device,
        "torch.is_autocast_enabled": moved("torch.is_autocast_enabled", "cpu"),
        "torch.get_autocast_gpu_dtype": moved("torch.get_autocast_dtype", "cpu"),
    }


def _left_out(note: Note) -> dict[str, Callable[..., Any]]:
    """These compile or choose kernels, which for the CPU says nothing of a card."""

    def compile_nothing(model: Any = None, **options: Any) -> Any:
        note("torch.compile was left out: the code that it was given ran as written.")
        return compile_nothing if model is None else model

    def check_nothing(*args: Any, **kwargs: Any) -> dict[str, str]:
        note("torch.library.opcheck was left out: it needs the card.")
        return {}

    return {
        "torch.compile": compile_nothing,
        "torch.library.opcheck": check_nothing,
        "torch.nn.attention.sdpa_kernel": lambda *args, **kwargs: nullcontext(),
    }


def _autocast() -> Callable[..., None]:
    begin = torch.autocast.__init__

    def on_cpu(
        self: Any, device_type: str, dtype: Any = None, *a: Any, **k: Any
    ) -> None:
        if device_type == "cuda":
            nested = torch.is_autocast_enabled("cpu")
            device_type, dtype = "cpu", dtype or (None if nested else torch.float16)
        begin(self, device_type, dtype, *a, **k)

    return on_cpu


def _registering(placement: Placement) -> Callable[..., Any]:
    """An operator's code for the card is registered for the CPU, and stays fooled."""
    register, torch_folder = torch.library.Library.impl, Path(torch.__file__).parent
    for_card: set[tuple[str, str]] = set()

    def impl(self: Any, op_name: Any, fn: Any, dispatch_key: str = "", **k: Any) -> Any:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
        registrars = (f"{torch_folder}/library", f"{torch_folder}/_library", __file__)
        asker = next(file for file in files if not file.startswith(registrars))
        if not placement.fooled(asker) or fn is torch.library.fallthrough_kernel:
            return register(self, op_name, fn, dispatch_key, **k)
        key = dispatch_key or self.dispatch_key
        name, cpu_key = f"{self.ns}::{op_name}", key.replace("CUDA", "CPU")
        if "CUDA" in key:
            for_card.add((name, cpu_key))
            k["allow_override"] = True
        elif (name, key) in for_card:
            return None

        @functools.wraps(fn)
        def fooled(*args: Any, **kwargs: Any) -> Any:
            with placement.resumed():
                return fn(*args, **kwargs)

        return register(self, op_name, fooled, cpu_key, **k)

    return impl
