"""Measure cases in several processes: one uses the card while the others compile."""

import importlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import torch
import triton

from snippets import torch_hooks
from snippets.bench import runner
from snippets.bench.pool import in_turns, wait_to_begin
from snippets.bench.records import CaseResults
from snippets.bench.turns import Turns
from snippets.triton_hooks.building import builds_through

# A suite's cases, by their place in it.
Measured = dict[int, CaseResults]
# The share of the card's memory that must be free for another case to begin.
ROOM_TO_BEGIN = 0.6


def measure(
    suites: Sequence[str], quick: bool, jobs: int, progress: Callable[[str], None]
) -> Iterator[tuple[str, Measured]]:
    """Each suite as it is finished. One that lacks cases comes after the workers end.

    It lacks those that ask to be alone, and those that may have failed for want of the
    memory that other workers held.
    """
    # Or Inductor would move it at its first compile, away from the others' results.
    os.environ.setdefault("TRITON_CACHE_DIR", triton.knobs.cache.dir)
    cases = {suite: runner.suite_cases(suite) for suite in suites}
    wanted = {suite: runner.chosen(cases[suite], quick) for suite in suites}
    shared = [(s, i) for s in suites for i in wanted[s] if not cases[s][i].alone]
    measured: dict[str, Measured] = {suite: {} for suite in suites}
    results = in_turns(_Measurer(quick), shared, jobs)
    for count, ((suite, index), result) in enumerate(results, 1):
        progress(f"[{count}/{len(shared)}] {suite}/{result.experiment}/{result.label}")
        if result.results and not result.failed and not _lacked_memory(result):
            measured[suite][index] = result
        else:
            why = result.skipped or result.failed or result.absent
            progress(f"  to be tried again, alone: {why}")
        if len(measured[suite]) == len(wanted[suite]):
            yield suite, measured.pop(suite)
    yield from measured.items()


def _lacked_memory(result: CaseResults) -> bool:
    return any(torch.OutOfMemoryError.__name__ in why for why in result.absent.values())


def _has_room() -> bool:
    free, total = torch.cuda.mem_get_info()
    return free >= ROOM_TO_BEGIN * total


class _Measurer:
    """What a worker does: `start` once, and then the call for each case."""

    def __init__(self, quick: bool) -> None:
        self.quick = quick

    def start(self, turns: Turns, seat: int) -> None:
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        turns.join(seat, torch.cuda.synchronize)

        def aside(compile_it: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            if not turns.is_mine or torch.cuda.is_current_stream_capturing():
                return compile_it(*args, **kwargs)  # a wait would break the capture
            torch.cuda.empty_cache()
            with turns.mine(False):
                return compile_it(*args, **kwargs)

        def in_turn(time_it: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            with turns.mine():
                return time_it(*args, **kwargs)

        builds_through(aside)
        torch_hooks.compiles_through(aside, trials=in_turn)
        square = torch.ones(8, 8, device="cuda")
        square @ square  # loading cuBLAS takes a second, and needs no turn
        with suppress(ImportError):  # nor does Liger, which brings in transformers
            importlib.import_module("liger_kernel.transformers.functional")

    def __call__(self, turns: Turns, suite: str, index: int) -> CaseResults:
        case = runner.suite_cases(suite)[index]
        with turns.mine():
            wait_to_begin(turns, _has_room)
            result = runner.measure_case(case, self.quick)
        runner.release_memory()
        return result
