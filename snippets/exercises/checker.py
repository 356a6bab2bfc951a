"""Check a learner's file, in a process of its own that simulates and compiles."""

import importlib.util
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from snippets.errors import UserError
from snippets.exercises import catalog
from snippets.exercises.verdict import Mistake, OutOfTime, Verdict
from snippets.pitfalls.errors.catalog import explain
from snippets.running.apart import call_apart

SECONDS = 120.0  # of CPU, for all the cases together
# Allowed on top of that by the clock. It ends an answer that waits for ever without
# using the CPU.
PATIENCE = 240.0


@dataclass(frozen=True)
class Report:
    """The verdict on one file. It prints as `exercise check` shows it."""

    exercise: catalog.Exercise
    path: Path
    source: str
    verdict: Verdict

    def __str__(self) -> str:
        name, file = self.exercise.name, str(self.path)
        return str(replace(self.verdict, exercise=name, file=file, source=self.source))


def check(path: Path, seconds: float = SECONDS) -> Report:
    """Judge a file against the exercise that it answers."""
    source = read_source(path)
    exercise = catalog.answered_by(path, source)
    verdict = call_apart(f"{__name__}:check_here", exercise.name, path, seconds)
    return Report(exercise, path, source, verdict)


def read_source(path: Path) -> str:
    """A file's text as Python would read it, with no BOM and plain line ends."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {problem}")
    try:
        source = importlib.util.decode_source(path.read_bytes())
    except (SyntaxError, UnicodeDecodeError):
        source = None
    if source is None or "\0" in source:
        raise UserError(f"Python cannot read {path}: save it as UTF-8 text")
    return source


def check_here(name: str, path: Path, seconds: float = SECONDS) -> Verdict:
    """What that process does. One that can only interpret leaves the compiler out."""
    from snippets import runtime
    from snippets.compiling.checking import compiling_too
    from snippets.exercises.judging import judge
    from snippets.running.stand_in import gpu_stand_in

    file = path.resolve()

    def refuse(refused: Any) -> NoReturn:
        cause = explain(f"{refused.original}\n{refused.reason}")
        message = f"{refused.message}\n{cause}" if cause else refused.message
        raise Mistake(message, refused.line if refused.file == str(file) else None)

    compiler = compiling_too(on_refusal=refuse) if runtime.TWOFOLD else nullcontext()
    sys.path.append(str(file.parent))  # last, so that it shadows no library
    try:
        with gpu_stand_in(lambda note: None), compiler, _time_limit(seconds):
            return judge(name, read_source(file), str(file))
    finally:
        sys.path.remove(str(file.parent))


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Count CPU time, so that a busy machine gives the same verdict."""

    def stop(number: int, frame: object) -> None:
        if number == signal.SIGALRM:
            waited = f"no verdict after {seconds + PATIENCE:g} s"
            raise Mistake(f"{waited}: is the file waiting for something?")
        raise OutOfTime(f"not finished after {seconds:g} s, which --seconds can raise")

    before = {one: signal.signal(one, stop) for one in (signal.SIGPROF, signal.SIGALRM)}
    signal.setitimer(signal.ITIMER_PROF, seconds, 1.0)
    signal.setitimer(signal.ITIMER_REAL, seconds + PATIENCE, 1.0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        for one, handler in before.items():
            signal.signal(one, handler)
