"""Answer what a script asks of its GPU as an H100 would, and time nothing."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest import mock

import torch
from triton.backends.compiler import GPUTarget

from snippets import triton_hooks
from snippets.browser.lacking import NeedsInstallError, partial_module
from snippets.compiling.cards import H100
from snippets.running import timing
from snippets.simulator import findings, memory
from snippets.simulator.tracer import Recorder
from snippets.triton_hooks.interpreter import launches_returning

CARD = {
    "name": f"NVIDIA {H100.name} (simulated)",
    "major": H100.capability[0],
    "minor": H100.capability[1],
    "multi_processor_count": H100.sm_count,
    "warp_size": 32,
}


class _FromTheDriver(dict[str, int]):
    def __missing__(self, name: str) -> NoReturn:
        raise NeedsInstallError(f"the card's {name}")

    def get(self, name: str, default: Any = None) -> int:
        return self[name]


class Placing(Recorder):
    """The tracer's recorder, which also minds which device each tensor names."""

    def arguments(self, given: dict[str, Any], on_host: dict[str, Any]) -> None:
        super().arguments(given, on_host)
        if any(tensor.is_cuda for tensor in self.tensors):
            for view, tensor in zip(self.current.tensors, self.tensors, strict=True):
                if view.numel and not tensor.is_cuda:
                    place = memory.readers_line(beyond="triton.")
                    found = findings.on_the_cpu(view.name, self.current.kernel, *place)
                    self._report([found])


@contextmanager
def pretended(note: Callable[[str], None]) -> Iterator[None]:
    """`note` is told what was left out."""

    def untimed(end: Any) -> float:
        note(timing.UNTIMED)
        return math.nan

    def nothing(*args: Any) -> None:
        pass

    def uncompiled(function: Any = None, **options: Any) -> Any:
        note("torch.compile was left out: the code that it was given ran as written.")
        return function or uncompiled

    event = SimpleNamespace(record=nothing, synchronize=nothing, elapsed_time=untimed)
    waits = dict.fromkeys(("synchronize", "wait_stream", "wait_event"), nothing)
    answers = {
        **dict.fromkeys(
            ("Stream", "current_stream"), partial_module("Stream", **waits)
        ),
        **dict.fromkeys(("device", "stream"), nullcontext()),
        "is_available": True,
        "is_bf16_supported": True,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": CARD["name"],
        "get_device_capability": H100.capability,
        "get_device_properties": partial_module("the card's properties", **CARD),
        "Event": event,
        **dict.fromkeys(("synchronize", "set_device", "empty_cache")),
    }
    cuda: dict[str, Any]
    cuda = {name: lambda *args, _is=one, **kwargs: _is for name, one in answers.items()}
    cuda |= dict.fromkeys(("manual_seed", "manual_seed_all"), torch.manual_seed)
    known = _FromTheDriver(multiprocessor_count=H100.sm_count, warpSize=32)
    driver = partial_module(
        "triton.runtime.driver.active",
        get_active_torch_device=lambda: torch.device("cuda", 0),
        utils=SimpleNamespace(get_device_properties=lambda device: known),
        get_current_device=lambda: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(vars(torch.cuda), cuda))
        stack.enter_context(mock.patch("torch.compile", uncompiled, create=True))
        stack.enter_context(triton_hooks.active_driver(driver))
        stack.enter_context(launches_returning(partial_module("a compiled kernel")))
        for name, replacement in timing.patches(note).items():
            stack.enter_context(mock.patch(name, replacement))
        yield
