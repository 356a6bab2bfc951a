"""What `torch.cuda` and its like say and do, for a card that is not there."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import torch

from snippets.compiling.cards import Card, multiprocessor
from snippets.compiling.compiler import TARGETS
from snippets.running import graphs
from snippets.running.placement import CUDA
from snippets.running.timing import UNTIMED

UNCOUNTED = "The card's memory is not simulated, so counts of its use are NaN."
_NOTHING_TO_DO = (
    "empty_cache init reset_max_memory_allocated reset_peak_memory_stats set_device "
    "set_stream synchronize nvtx.mark nvtx.range_pop nvtx.range_push profiler.start "
    "profiler.stop"
)
_COUNTS = "max_memory_allocated max_memory_reserved memory_allocated memory_reserved"


def torch_properties(card: Card) -> SimpleNamespace:
    """As `torch.cuda.get_device_properties` gives them."""
    (major, minor), target = card.capability, TARGETS[card.target]
    sm = multiprocessor(major, minor)
    return SimpleNamespace(
        name=f"{'NVIDIA' if card.is_nvidia else 'AMD'} {card.name} (simulated)",
        major=major,
        minor=minor,
        gcnArchName=card.target,
        multi_processor_count=card.sm_count,
        warp_size=target.warp_size,
        total_memory=card.memory_gib * 2**30,
        L2_cache_size=card.l2_mib * 2**20,
        max_threads_per_block=1024,
        max_threads_per_multi_processor=32 * sm.warps,
        regs_per_multiprocessor=sm.registers,
        shared_memory_per_block=48 * 1024,
        shared_memory_per_block_optin=target.shared_limit,
        shared_memory_per_multiprocessor=sm.shared_bytes,
        is_integrated=0,
        is_multi_gpu_board=0,
    )


def triton_properties(card: Card) -> dict[str, int]:
    """As Triton's driver gives them."""
    known = torch_properties(card)
    return {
        "max_shared_mem": known.shared_memory_per_block_optin,
        "max_num_regs": known.regs_per_multiprocessor,
        "multiprocessor_count": known.multi_processor_count,
        "warpSize": known.warp_size,
        "max_threads_per_sm": known.max_threads_per_multi_processor,
        "mem_bus_width": card.bus_bits,
        # In kHz, with two transfers a cycle.
        "mem_clock_rate": card.gigabytes_a_second * 4_000_000 // card.bus_bits,
    }


class _Finished:
    """All work is done as soon as it is asked for, so there is none to wait for."""

    device, device_index, cuda_stream, priority = CUDA, 0, 0, 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def query(self) -> bool:
        return True

    def synchronize(self, *args: Any, **kwargs: Any) -> None:
        pass

    record = wait = wait_event = wait_stream = __exit__ = synchronize

    def __enter__(self) -> "_Finished":
        return self


def answers(card: Card, note: Callable[[str], None]) -> dict[str, Callable[..., Any]]:
    """What the reader's code calls, in place of the function of each name."""
    known = torch_properties(card)

    def unknown(why: str) -> Callable[..., float]:
        def give(*args: Any, **kwargs: Any) -> float:
            note(why)
            return math.nan

        return give

    class Event(_Finished):
        elapsed_time = unknown(UNTIMED)

    class Stream(_Finished):
        def __init__(self, *args: Any, is_default: bool = False, **kwargs: Any) -> None:
            if not is_default:
                note("Streams take turns here, so a missing wait goes unseen.")

        def record_event(self, event: Any = None) -> Any:
            return event or Event()

    constants = {
        **dict.fromkeys(_NOTHING_TO_DO.split()),
        **dict.fromkeys(["device", "device_of", "stream", "nvtx.range"], nullcontext()),
        **dict.fromkeys(["current_stream", "default_stream"], Stream(is_default=True)),
        **dict.fromkeys(["is_available", "is_initialized"], True),
        **dict.fromkeys(["is_bf16_supported", "is_tf32_supported"], known.major >= 8),
        "memory_summary": UNCOUNTED,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": known.name,
        "get_device_capability": card.capability,
        "get_device_properties": known,
        "mem_get_info": (known.total_memory, known.total_memory),
        "graph_pool_handle": (0, 0),
    }
    cuda: dict[str, Callable[..., Any]] = {
        **{name: _always(value) for name, value in constants.items()},
        **dict.fromkeys(_COUNTS.split(), unknown(UNCOUNTED)),
        "Event": Event,
        "Stream": Stream,
        "CUDAGraph": graphs.Graph,
        "graph": graphs.capture,
        "make_graphed_callables": lambda callables, *args, **kwargs: callables,
        "is_current_stream_capturing": lambda: graphs.Graph.capturing,
        "manual_seed": torch.default_generator.manual_seed,
        "manual_seed_all": torch.default_generator.manual_seed,
        "get_rng_state": lambda *args, **kwargs: torch.get_rng_state(),
        "set_rng_state": lambda state, *args, **kwargs: torch.set_rng_state(state),
    }
    shared = [name for name in cuda if hasattr(torch.accelerator, name)]
    return {
        **{f"torch.cuda.{name}": answer for name, answer in cuda.items()},
        **{f"torch.accelerator.{name}": cuda[name] for name in shared},
        "torch.Event": Event,
        "torch.Stream": Stream,
        "torch.accelerator.current_accelerator": _always(torch.device("cuda")),
        "torch.accelerator.current_device_index": _always(0),
    }


def _always(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value
