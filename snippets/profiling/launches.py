"""Collect a script's Triton launches, and on a GPU time them."""

import math
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from snippets import triton_hooks
from snippets.bench.timing import between_events, flush_bytes
from snippets.compiling.compiler import Compiled, describe
from snippets.torch_hooks import tensors_in
from snippets.triton_hooks.compiler import is_tuning
from snippets.triton_hooks.twofold import Call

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
    # How many Triton launches came before its first. None after an autotuner's trials,
    # whose number differs from run to run.
    first: int | None
    count: int = 0
    timers: list[Callable[[], float]] = field(default_factory=list)

    @property
    def programs(self) -> int:
        return math.prod(self.grid)

    @property
    def seconds(self) -> float | None:
        times = [timer() for timer in self.timers]
        return statistics.median(times) if times else None


def bytes_held(arguments: Any) -> int:
    """An expanded dimension holds nothing more, nor does a tensor passed twice."""
    sizes = {
        (id(x.untyped_storage()), x.storage_offset()): x.element_size()
        * math.prod(n for n, step in zip(x.shape, x.stride(), strict=True) if step)
        for x in tensors_in(arguments)
    }
    return sum(sizes.values())


Seen = dict[Any, Launched]


def _entry(
    seen: Seen, function: Any, binary: Any, grid: Any, arguments: Any, target: str = ""
) -> Launched:
    """Count one more launch."""
    grid, size = tuple(grid), bytes_held(arguments)
    key = (binary.hash, grid, size)
    if key not in seen:
        before = sum(one.count for one in seen.values())
        seen[key] = Launched(describe(function, binary, target), grid, size, before)
    seen[key].count += 1
    return seen[key]


def keeper(seen: Seen, target: str) -> Callable[[Call, Any], None]:
    """What adds a launch on a pretended card to `seen`."""

    def keep(call: Call, binary: Any) -> None:
        _entry(seen, call.function, binary, call.sizes, call.arguments, target)

    return keep


@contextmanager
def watching() -> Iterator[Seen]:
    """Collect and time the launches of a `with` block, bar an autotuner's trials."""
    seen: Seen = {}
    has_tuned = False

    def on_launch(
        function: Any, binary: Any, grid: Any, arguments: Any, launch: Callable[[], Any]
    ) -> None:
        nonlocal has_tuned
        if is_tuning():
            has_tuned = True
            launch()
            return
        entry = _entry(seen, function, binary, grid, arguments)
        if has_tuned and entry.count == 1:
            entry.first = None
        if entry.count > TIMED_LAUNCHES or torch.cuda.is_current_stream_capturing():
            launch()
            return
        junk = torch.empty(flush_bytes() // 4, dtype=torch.int32, device="cuda")
        for _ in range(FLUSHES):
            junk.zero_()
        entry.timers.append(between_events(launch))

    with triton_hooks.intercept_launches(on_launch, load=True):
        yield seen
