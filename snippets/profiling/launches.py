"""Watch a script's Triton launches: on a GPU time them, and with none compile them."""

import math
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import torch
from triton.backends.compiler import GPUTarget

from snippets import runtime, triton_hooks
from snippets.bench.timing import between_events, flush_bytes
from snippets.compiling.compiler import Compiled, describe
from snippets.errors import UserError
from snippets.ops import checks
from snippets.running.stand_in import gpu_stand_in

TIMED_LAUNCHES = 5
# Enough to keep the card busy while Python queues the launch that is being timed.
FLUSHES = 10


@dataclass
class Launched:
    """All the launches of one binary on one grid, with tensors of one size."""

    kernel: Compiled
    grid: tuple[int, ...]
    # The bytes that its tensor arguments hold, each tensor counted once.
    bytes: int
    # How many Triton launches came before its first.
    first: int
    count: int = 0
    timers: list[Callable[[], float]] = field(default_factory=list)

    @property
    def programs(self) -> int:
        return math.prod(self.grid)

    @property
    def seconds(self) -> float | None:
        times = [timer() for timer in self.timers]
        return statistics.median(times) if times else None


def _tensors(argument: Any) -> Iterator[torch.Tensor]:
    if isinstance(argument, torch.Tensor):
        yield argument
    elif isinstance(argument, tuple | list):
        for part in argument:
            yield from _tensors(part)
    elif isinstance(getattr(argument, "base", None), torch.Tensor):  # a descriptor
        yield argument.base


def bytes_held(arguments: Any) -> int:
    """An expanded dimension holds nothing more, nor does a tensor passed twice."""
    sizes = {
        (id(x.untyped_storage()), x.storage_offset()): x.element_size()
        * math.prod(n for n, step in zip(x.shape, x.stride(), strict=True) if step)
        for x in _tensors(arguments)
    }
    return sum(sizes.values())


def _meta_only(name: str, x: torch.Tensor) -> None:
    """`ops` picks its tiles by the card, and would pick others for a CPU's tensors."""
    if not x.is_meta:
        raise UserError(
            "profiling a script that calls ops needs a GPU. Without one, name the "
            "operation: triton-measured profile matmul"
        )


@contextmanager
def watching() -> Iterator[dict[Any, Launched]]:
    """Collect the launches of a `with` block. With no GPU, none of them runs."""
    seen: dict[Any, Launched] = {}

    def on_launch(
        function: Any, binary: Any, grid: Any, arguments: Any, launch: Callable[[], Any]
    ) -> None:
        grid, size = tuple(grid), bytes_held(arguments)
        key = (binary.hash, grid, size)
        if key not in seen:
            before = sum(one.count for one in seen.values())
            seen[key] = Launched(describe(function, binary, ""), grid, size, before)
        entry = seen[key]
        entry.count += 1
        if not runtime.HAS_GPU:
            return
        if entry.count > TIMED_LAUNCHES or torch.cuda.is_current_stream_capturing():
            launch()
            return
        junk = torch.empty(flush_bytes() // 4, dtype=torch.int32, device="cuda")
        for _ in range(FLUSHES):
            junk.zero_()
        entry.timers.append(between_events(launch))

    with ExitStack() as stack:
        if not runtime.HAS_GPU:
            stack.enter_context(gpu_stand_in(lambda note: None))
            stack.enter_context(mock.patch.object(checks, "_reachable", _meta_only))
            stack.enter_context(triton_hooks.pretend_target(GPUTarget("cuda", 90, 32)))
            stack.enter_context(triton_hooks.autotune_untimed(lambda name: None))
        stack.enter_context(triton_hooks.intercept_launches(on_launch, runtime.HAS_GPU))
        yield seen
