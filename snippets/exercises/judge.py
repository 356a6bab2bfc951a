"""Judge an answer in this process, which must be on Triton's CPU interpreter."""

import importlib
import linecache
import math
import pickle
import re
import runpy
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from snippets.exercises import catalog, values
from snippets.exercises.case import Case
from snippets.exercises.catalog import Exercise
from snippets.exercises.referee import Referee
from snippets.exercises.verdict import Mistake, Verdict
from snippets.running.stand_in import gpu_stand_in
from snippets.simulator.findings import OutOfBoundsError, counted
from snippets.simulator.launches import SECTOR_BYTES
from snippets.simulator.tracer import tracing


class _OutOfTime(Mistake):
    pass


def judge(exercise: Exercise, path: Path, seconds: float) -> Verdict:
    """Run the cases in order up to the first problem, for `seconds` of CPU in all."""
    task = importlib.import_module(exercise.task_module)
    torch.manual_seed(0)
    cases = [(case, case.expected(task.reference)) for case in task.cases()]
    file, verdict = str(path.resolve()), Verdict()
    try:
        with gpu_stand_in(lambda note: None), _time_limit(seconds):
            function = _load(file, exercise.function)
            for case, expected in cases:
                verdict.case = case.label
                moved = _try(Referee(case, file), exercise.function, function, expected)
                verdict.passed.append((case.label, moved, case.max_bytes))
        verdict.case = None
    except (Mistake, Exception, SystemExit) as error:
        verdict.problem, verdict.line = _explain(error, file)
    return verdict


def _load(file: str, name: str) -> Callable[..., Any]:
    linecache.checkcache(file)
    with tracing():  # the file may launch kernels of its own as it is read
        function = runpy.run_path(file, run_name="answer").get(name)
    if not callable(function):
        raise Mistake(
            f"the file has no function called {name}, which the checker calls"
        )
    return function


def _try(
    referee: Referee, name: str, function: Any, expected: list[torch.Tensor]
) -> int:
    """Raise a Mistake, or return the number of bytes that the answer moved."""
    case, trace = referee.case, referee.trace
    try:
        with referee.recording(), referee.guard:
            results = case.results(function)
    except _OutOfTime as error:
        n_programs = math.prod(referee.current.grid)
        if trace.n_launches < 100 and referee.running != (0, 0, 0) and n_programs > 200:
            advice = "The interpreter is slow, so use larger blocks"
            error.args = (
                f"out of time, in a launch of {n_programs:,} programs. {advice}",
            )
        raise
    values.check_form(name, results, expected, case)
    for finding in trace.findings:
        # An answer may leave part of a scratch tensor unwritten, but not of a result.
        storages = [referee.named(result).storage for result in results]
        if finding.kind != "never written" or finding.tensor.storage in storages:
            raise Mistake(finding.message, finding.site.line)
    for result, right in zip(results, expected, strict=True):
        _check_written(referee, result)
        _check_values(referee, result, right)
    _check_traffic(referee, case)
    return trace.traffic.bytes_moved


def _check_written(referee: Referee, result: torch.Tensor) -> None:
    view, missing = referee.named(result), referee.unwritten(result)
    # Atomics add to what PyTorch put there, so they may pass an element by.
    if not len(missing) or view.storage in referee.updated:
        return
    if not referee.trace.n_launches:
        raise Mistake("no kernel was launched")
    if len(missing) == view.numel:
        raise Mistake(f"no program wrote any element of {view.name}")
    more = f", nor {len(missing) - 1:,} more elements" if len(missing) > 1 else ""
    raise Mistake(
        f"no program wrote {view.label(int(missing[0]))}{more}: check the grid, the "
        "offsets and the mask"
    )


def _check_values(referee: Referee, result: torch.Tensor, right: torch.Tensor) -> None:
    if not (wrong := values.wrong_elements(result, right, referee.case)):
        return
    view, line = referee.named(result), None
    sentences = [values.describe(view, result, right, wrong)]
    if found := referee.last_write(view, wrong[0]):
        program, access = found
        line = access.site.line
        sentences.append(f"Program {program} wrote it last, on line {line}")
    if values.is_undefined(result.flatten()[wrong[0]]):
        if view.storage in referee.updated:
            sentences.append(
                "An atomic builds on what is there: did it start as zeros?"
            )
        if lines := referee.undefined_lines:
            where = " and ".join(f"line {number}" for number in lines)
            sentences.append(
                f"A load with no other= leaves its masked lanes undefined: see {where}"
            )
    raise Mistake(". ".join(sentences), line)


def _check_traffic(referee: Referee, case: Case) -> None:
    trace = referee.trace
    if trace.traffic.bytes_moved > case.max_bytes:
        unit, spent, budget = "byte", trace.traffic.bytes_moved, float(case.max_bytes)
    elif trace.traffic.sectors > case.max_sectors:
        unit, spent, budget = "sector", trace.traffic.sectors, case.max_sectors
    else:
        return
    lines = [
        f"the values are right, but they cost {counted(spent, unit)} and the budget "
        f"is {int(budget):,}"
    ]
    for launch in trace.launches[:6]:
        for view in launch.tensors:
            traffic = launch.traffic[view.name]
            for verb, n_bytes, sectors in [
                ("read", traffic.bytes_read, traffic.sectors_read),
                ("wrote", traffic.bytes_written, traffic.sectors_written),
            ]:
                if not n_bytes:
                    continue
                cost = f"{n_bytes / (view.numel * view.itemsize):.3g}× its size"
                if unit == "sector":
                    used = n_bytes / (sectors * SECTOR_BYTES)
                    cost = f"in {sectors:,} sectors, using {used:.0%} of each"
                what = f"{counted(n_bytes, 'byte')} of {view.name}"
                lines.append(f"  {launch.kernel} {verb} {what}, {cost}")
    raise Mistake("\n".join(lines))


def _explain(error: BaseException, file: str) -> tuple[str, int | None]:
    """A short message, and the line of the answer at which it arose."""
    frames = traceback.extract_tb(error.__traceback__)
    # The interpreter wraps an error once for each kernel function that it leaves.
    while type(error).__name__ == "InterpreterError" and error.__cause__:
        error = error.__cause__
        frames.extend(traceback.extract_tb(error.__traceback__))
    line = next((f.lineno for f in reversed(frames) if f.filename == file), None)
    if isinstance(error, Mistake):
        return str(error), error.line or line
    if isinstance(error, OutOfBoundsError):
        return error.finding.message, error.finding.site.line
    if isinstance(error, SystemExit):
        return "the file ends Python here, before it can be checked", line
    if isinstance(error, NotImplementedError) and frames[-1].filename == file:
        return "this part is still to be written", line
    if line and re.search(r"_ptr\[(?!:|None)", linecache.getline(file, line)):
        return "a pointer cannot be indexed: write x_ptr + offsets", line
    gist = str(error).strip().splitlines()[:1]
    return ": ".join([type(error).__name__, *gist])[:400], line


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Count CPU time, so that a busy machine gives the same verdict."""

    def stop(*_: object) -> None:
        raise _OutOfTime(
            f"still running after {seconds:g} s: is there an endless loop?"
        )

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1.0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


if __name__ == "__main__":
    destination, name, answer, limit = sys.argv[1:]
    sys.path.append(str(Path(answer).parent))  # last, so that it shadows no library
    try:
        outcome = judge(catalog.find(name), Path(answer), float(limit))
    except KeyboardInterrupt:  # the parent has it too, and says so
        sys.exit(130)
    Path(destination).write_bytes(pickle.dumps(outcome))
