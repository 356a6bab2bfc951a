"""Let a script that was written for a GPU run, unchanged, on the CPU.

Tensors that it asks to have on "cuda" are made on the CPU, and its questions about the
card get an H100's answers. Only the reader's own code is told so: PyTorch and Triton
still see the truth. Nothing is timed, because the interpreter's times mean nothing.
"""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
import triton
import triton.testing
from torch.overrides import TorchFunctionMode
from torch.utils._device import DeviceContext

from snippets import triton_hooks
from snippets.kernels.device import H100_SM_COUNT
from snippets.paths import PACKAGE

CUDA = torch.device("cuda", 0)
CARD = SimpleNamespace(
    name="CPU interpreter",
    major=9,
    minor=0,
    multi_processor_count=H100_SM_COUNT,
    warp_size=32,
    total_memory=80 * 2**30,
)
UNTIMED = "Benchmarks were skipped, and timings are NaN: the CPU cannot time a kernel."

_LIBRARIES = (
    *(f"{Path(module.__file__ or '').parent}/" for module in (torch, triton)),
    *(f"{PACKAGE / name}" for name in ("ops", "running", "runtime", "simulator")),
    f"{PACKAGE / 'triton_hooks'}",
    "<frozen",
)


def is_readers(file: str) -> bool:
    return not file.startswith(_LIBRARIES)


@contextmanager
def gpu_stand_in(note: Callable[[str], None]) -> Iterator[None]:
    """Stand in for a GPU in a `with` block. `note` is told what was left out."""

    def untimed(result: Any) -> Any:
        note(UNTIMED)
        return result

    def do_bench(function: Any, *args: Any, quantiles: Any = None, **_: Any) -> Any:
        return untimed([math.nan] * len(quantiles) if quantiles else math.nan)

    event = mock.Mock(elapsed_time=lambda end: untimed(math.nan))
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": CARD.name,
        "get_device_capability": (CARD.major, CARD.minor),
        "get_device_properties": CARD,
        "synchronize": None,
        "set_device": None,
        "device": nullcontext(),
        "Event": event,
    }
    mode = _OnTheCpu()
    backward = torch.autograd.function.BackwardCFunction.apply
    choose_default = DeviceContext.__init__

    def backward_on_cpu(*args: Any) -> Any:
        with mode:  # PyTorch leaves a mode for the length of a call such as backward()
            return backward(*args)

    patches = {
        "triton.testing.do_bench": do_bench,
        "triton.testing.do_bench_cudagraph": do_bench,
        "triton.testing.Mark.run": lambda *args, **kwargs: untimed(None),
        "torch.autograd.function.BackwardCFunction.apply": backward_on_cpu,
        "torch.utils._device.DeviceContext.__init__": lambda self, device: (
            choose_default(self, mode.moved(device))
        ),
        **{f"torch.cuda.{name}": _answer(name, one) for name, one in answers.items()},
    }
    driver = SimpleNamespace(
        get_active_torch_device=mode.claimed,
        get_current_device=lambda: 0,
        get_current_target=lambda: triton.backends.compiler.GPUTarget("cuda", 90, 32),
    )
    with ExitStack() as stack:
        for name, replacement in patches.items():
            stack.enter_context(mock.patch(name, replacement))
        stack.enter_context(triton_hooks.active_driver(driver))
        stack.enter_context(mode)
        yield


def _answer(name: str, answer: Any) -> Any:
    """A stand-in for `torch.cuda.<name>` that gives `answer` to the reader's code."""
    original = getattr(torch.cuda, name)

    def call(*args: Any, **kwargs: Any) -> Any:
        if is_readers(sys._getframe(1).f_code.co_filename):
            return answer
        return original(*args[isinstance(original, type) :], **kwargs)

    if isinstance(original, type):  # PyTorch's own annotations need it to stay a class
        return type(name, (original,), {"__new__": call})
    return call


class _OnTheCpu(TorchFunctionMode):
    """Turns "cuda" into "cpu" on the way in, and back again on the way out."""

    asked_for_cuda = False

    def claimed(self) -> torch.device:
        self.asked_for_cuda = True
        return CUDA

    def moved(self, value: Any) -> Any:
        if isinstance(value, str | torch.device) and str(value).startswith("cuda"):
            self.asked_for_cuda = True
            return "cpu"
        return value

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        attribute = getattr(getattr(function, "__self__", None), "__name__", None)
        if attribute in ("is_cuda", "device") and self._claims_cuda(args[0], attribute):
            return CUDA if attribute == "device" else True
        if function is torch.device:
            return function(*args, **kwargs)
        if function is torch.Tensor.cuda:
            self.claimed()
            return args[0]
        if function is torch.Tensor.to:
            args = [self.moved(argument) for argument in args]
        if "device" in kwargs:
            device = kwargs["device"]
            kwargs["device"] = self.moved(CUDA if isinstance(device, int) else device)
        return function(*args, **kwargs)

    def _claims_cuda(self, tensor: torch.Tensor, attribute: str) -> bool:
        caller = sys._getframe(2)
        while caller.f_back and caller.f_code.co_name == "__torch_function__":
            caller = caller.f_back
        wanted = self.asked_for_cuda or attribute == "is_cuda"
        return wanted and tensor.is_cpu and is_readers(caller.f_code.co_filename)
