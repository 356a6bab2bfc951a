"""Answer what a script asks of its GPU as an H100 would, and time nothing."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
import triton
from triton.backends.compiler import GPUTarget

from snippets import triton_hooks
from snippets.browser.lacking import partial_module
from snippets.kernels.device import H100_SM_COUNT

UNTIMED = "The page has no GPU to time, so benchmarks were skipped and times are NaN."
CARD = {
    "name": "CPU interpreter",
    "major": 9,
    "minor": 0,
    "multi_processor_count": H100_SM_COUNT,
    "warp_size": 32,
}


@contextmanager
def pretended(note: Callable[[str], None]) -> Iterator[None]:
    """`note` is told what was left out."""

    def untimed(*args: Any, quantiles: Any = None, **kwargs: Any) -> Any:
        note(UNTIMED)
        return [math.nan] * len(quantiles) if quantiles else math.nan

    def nothing(*args: Any) -> None:
        pass

    event = SimpleNamespace(record=nothing, synchronize=nothing, elapsed_time=untimed)
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": CARD["name"],
        "get_device_capability": (CARD["major"], CARD["minor"]),
        "get_device_properties": partial_module("the card's properties", **CARD),
        "device": nullcontext(),
        "Event": event,
        **dict.fromkeys(("synchronize", "set_device", "empty_cache", "manual_seed")),
    }
    cuda = {name: lambda *args, _is=one, **kwargs: _is for name, one in answers.items()}
    driver = partial_module(
        "triton.runtime.driver.active",
        get_active_torch_device=lambda: torch.device("cuda", 0),
        get_current_device=lambda: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(vars(torch.cuda), cuda))
        stack.enter_context(triton_hooks.active_driver(driver))
        for name in ("do_bench", "do_bench_cudagraph"):
            stack.enter_context(mock.patch.object(triton.testing, name, untimed))
        stack.enter_context(mock.patch.object(triton.testing.Mark, "run", untimed))
        yield
