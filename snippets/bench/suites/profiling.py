"""One slow kernel made fast, with what each profiler says of each step."""

import functools
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import check_output

import torch
from torch.profiler import ProfilerActivity, profile

from snippets.bench import counters
from snippets.bench.suite import Case, Contender, Entry, Problem, randn
from snippets.kernels.profiling.by_column import lengths_by_column
from snippets.kernels.profiling.by_tile import lengths_by_tile
from snippets.paths import python_environment

SIDE = 16384
STEPS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "first try": lengths_by_column,
    "no copy": partial(lengths_by_column, widen=False),
    "256 × 256 tiles": partial(lengths_by_tile, cols=256, num_warps=4),
    "256 × 64 tiles": lengths_by_tile,
}
# The first try launches a cast as well as its kernel.
LAUNCHES = [2, 1, 1, 1]
SCRIPT = f"""\
import torch
from snippets.kernels.profiling.by_tile import lengths_by_tile

x = torch.randn({SIDE}, {SIDE}, device="cuda", dtype=torch.float16)
lengths_by_tile(x, rows=256, cols=256, num_warps=4)
lengths_by_tile(x, rows=256, cols=64, num_warps=8)
"""


def cases() -> list[Case]:
    return [Case("steps", f"{SIDE} × {SIDE}", steps, {"side": SIDE})]


# --8<-- [start:profiler]
def kernel_times(work: Callable[[], object]) -> dict[str, float]:
    """The microseconds that the card spent in each kernel of one call."""
    work()  # the first call compiles
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        work()
        torch.cuda.synchronize()
    events = profiler.key_averages()
    return {e.key: e.device_time_total for e in events if e.device_time_total}
    # --8<-- [end:profiler]


def timeline() -> str:
    times = kernel_times(partial(lengths_by_column, randn((SIDE, SIDE))))
    brief = lambda name: re.sub(r"^void |at::native::|\(.*", "", name)[:68]
    return "\n".join(f"{us:7,.0f} µs  {brief(name)}" for name, us in times.items())


def in_a_child(call: str) -> list[str]:
    """A command for one of these functions. A profiler slows its process for good."""
    return [sys.executable, "-c", f"import {__name__} as suite; print(suite.{call})"]


def output_of(command: list[str]) -> str:
    return check_output(command, env=python_environment(), text=True).rstrip()


def reports() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "lengths.py")
        script.write_text(SCRIPT, encoding="utf-8")
        # The process that `triton-measured profile` starts.
        command = [sys.executable, "-m", "snippets.profiling", "watch", str(script)]
        profiled = output_of(command)
    return {"script": SCRIPT, "profile": profiled}


def each_step_once() -> None:
    x = randn((SIDE, SIDE))
    torch.cuda.profiler.start()
    for step in STEPS.values():
        step(x)
    torch.cuda.profiler.stop()


@functools.cache
def counted() -> dict[str, counters.Counts]:
    """Each step's counters, summed over its launches; nothing where ncu cannot run."""
    try:
        found = counters.count(
            in_a_child("each_step_once()"), ["--profile-from-start", "off"]
        )
    except counters.CountersError as reason:
        print(f"no counters: {reason}", file=sys.stderr)
        return {name: {} for name in STEPS}
    if len(found) != sum(LAUNCHES):
        raise ValueError(f"expected {sum(LAUNCHES)} launches, and counted {len(found)}")
    totals = {}
    for name, n in zip(STEPS, LAUNCHES, strict=True):
        own, found = [counts for _, counts in found[:n]], found[n:]
        totals[name] = {key: sum(counts[key] for counts in own) for key in own[0]}
    return totals


def steps() -> Problem:
    x = randn((SIDE, SIDE))
    texts: dict[str, Callable[[], dict[str, str]]] = {
        "first try": lambda: {"profiler": output_of(in_a_child("timeline()"))},
        "256 × 256 tiles": reports,
    }
    counts = lambda name: counted()[name]
    contenders: dict[str, Entry] = {
        name: Contender(
            partial(step, x), measures=partial(counts, name), texts=texts.get(name)
        )
        for name, step in STEPS.items()
    }
    contenders["PyTorch"] = lambda: torch.linalg.vector_norm(
        x, dim=0, dtype=torch.float32
    )
    return Problem(
        contenders, lambda: x.double().norm(dim=0), 1e-6, x.nbytes + 4 * SIDE
    )
