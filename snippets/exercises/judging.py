"""Judge an answer in this process, which must be on Triton's CPU interpreter."""

import linecache
import math
import re
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import torch

from snippets.exercises import values
from snippets.exercises.case import Case, Task, as_list, task
from snippets.exercises.pace import Pace
from snippets.exercises.referee import Paced, Referee
from snippets.exercises.verdict import Mistake, OutOfTime, Verdict
from snippets.pitfalls.errors.catalog import explain
from snippets.simulator.findings import StoppedError, counted
from snippets.simulator.launches import SECTOR_BYTES


def judge(name: str, source: str, file: str = "answer.py") -> Verdict:
    """Run an exercise's cases on `source`, in order, up to the first problem.

    `file` is what messages call the source. It need not exist.
    """
    verdict, pace = Verdict(exercise=name, file=file, source=source), Pace(file)
    asked = task(name)
    try:
        function = _load(source, pace, asked.function)
        for case in asked.cases:
            referee = Referee(case, pace)
            verdict.case, verdict.trace = case.label, referee.trace
            _try(referee, asked, function)
            moved = referee.trace.traffic.bytes_moved
            verdict.passed.append((case.label, moved, case.max_bytes))
        verdict.case = verdict.trace = None
    except (Mistake, Exception, SystemExit) as error:
        verdict.problem, verdict.line = _explain(error, file)
    return verdict


def _load(source: str, pace: Pace, name: str) -> Callable[..., Any]:
    # Triton reads a kernel's text through linecache, which keeps an entry with no date.
    lines = [f"{line}\n" for line in source.split("\n")]
    linecache.cache[pace.file] = len(source), None, lines, pace.file
    module = sys.modules["__answer__"] = ModuleType("__answer__")
    module.__file__ = pace.file
    code = compile(source, pace.file, "exec", dont_inherit=True)
    # The file may launch kernels of its own as it is read.
    with Paced(pace).recording(), pace.counting():
        exec(code, vars(module))
    if not callable(function := vars(module).get(name)):
        raise Mistake(
            f"the file has no function called {name}, which the checker calls"
        )
    return function


def _try(referee: Referee, asked: Task, function: Callable[..., Any]) -> None:
    """Raise a Mistake, unless the answer is right on the referee's case."""
    case, trace = referee.case, referee.trace
    try:
        with referee.recording(), referee.guard, referee.pace.counting():
            results = as_list(function(*referee.inputs.values()))
    except OutOfTime as error:
        if trace.n_launches:
            launch = counted(math.prod(referee.current.grid), "program")
            error.args = (
                f"{error}. It was in launch {trace.n_launches:,}, of {launch}: the "
                "interpreter is slow, so use larger blocks",
            )
        raise
    expected = case.expected(asked.reference)
    values.check_form(asked.function, results, expected)
    storages = [referee.named(result).storage for result in results]
    for finding in trace.findings:
        # An answer may leave part of a scratch tensor unwritten, but not of a result.
        is_scratch = finding.tensor and finding.tensor.storage not in storages
        if not (finding.kind == "never written" and is_scratch):
            raise Mistake(finding.message, finding.site.line)
    for result, right in zip(results, expected, strict=True):
        _check_written(referee, result)
        _check_values(referee, result, right)
    _check_traffic(referee, case)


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


def _check_values(referee: Referee, result: torch.Tensor, right: np.ndarray) -> None:
    got = result.detach().numpy()
    if not (wrong := values.wrong_elements(got, right, referee.case)):
        return
    view, line = referee.named(result), None
    sentences = [values.describe(view, got, right, wrong)]
    if found := referee.last_write(view, wrong[0]):
        program, access = found
        line = access.site.line
        sentences.append(f"Program {program} wrote it last, on line {line}")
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
    frames, whole = traceback.extract_tb(error.__traceback__), error
    # The interpreter wraps an error once for each kernel function that it leaves.
    while type(error).__name__ == "InterpreterError" and error.__cause__:
        error = error.__cause__
        frames.extend(traceback.extract_tb(error.__traceback__))
    line = next((f.lineno for f in reversed(frames) if f.filename == file), None)
    if isinstance(error, Mistake):
        return str(error), error.line or line
    if isinstance(error, StoppedError):
        return error.finding.message, error.finding.site.line
    if isinstance(error, SyntaxError) and error.filename == file:
        return f"{type(error).__name__}: {error.msg}", error.lineno
    if isinstance(error, SystemExit):
        return "the file ends Python here, before it can be checked", line
    if isinstance(error, NotImplementedError) and frames[-1].filename == file:
        return "this part is still to be written", line
    if line and re.search(r"_ptr\[(?!:|None)", linecache.getline(file, line)):
        return "a pointer cannot be indexed: write x_ptr + offsets", line
    gist = str(error).strip().splitlines()[:1]
    message = ": ".join([type(error).__name__, *gist])[:400]
    cause = explain("".join(traceback.format_exception(whole)))
    return f"{message}\n{cause}" if cause else message, line
