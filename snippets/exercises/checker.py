"""Check a learner's file, in a process of its own that runs on the CPU interpreter."""

import ast
import importlib.util
import pickle
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

from snippets.errors import UserError
from snippets.exercises import catalog
from snippets.exercises.catalog import Exercise
from snippets.exercises.verdict import Verdict
from snippets.running.script import interpreter_environment

SECONDS = 4.0  # of CPU, for all the cases together
# Allowed on top of that by the clock, for importing torch from a slow disk. It ends an
# answer that waits for ever without using the CPU.
PATIENCE = 120.0


@dataclass(frozen=True)
class Report:
    """The verdict on one file. It prints as `exercise check` shows it."""

    exercise: Exercise
    path: Path
    source: str
    verdict: Verdict

    def __str__(self) -> str:
        verdict = self.verdict
        width = max((len(label) for label, *_ in verdict.passed), default=0)
        lines = [self.exercise.name]
        for label, moved, budget in verdict.passed:
            lines.append(f"  ok    {label:{width}}  {moved:>9,} bytes of {budget:,}")
        if verdict.case:
            lines.append(f"  FAIL  {verdict.case}")
        if verdict.problem is None:
            return "\n".join([*lines, "", "Solved."])
        lines.append("")
        lines += [textwrap.fill(part, 80) for part in verdict.problem.splitlines()]
        if verdict.line:
            text = "".join(self.source.split("\n")[verdict.line - 1 : verdict.line])
            lines += [f"  {self.path.name}:{verdict.line}", f"    {text.strip()[:200]}"]
        return "\n".join(lines)


def check(path: Path, seconds: float = SECONDS) -> Report:
    """Judge a file against the exercise that it answers."""
    source = read_source(path)
    exercise = catalog.answered_by(path, source)
    verdict = _syntax_error(source) or _judge_apart(exercise, path, seconds)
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


def _syntax_error(source: str) -> Verdict | None:
    try:
        ast.parse(source)
    except SyntaxError as error:
        return Verdict(
            problem=f"{type(error).__name__}: {error.msg}", line=error.lineno
        )
    return None


def _judge_apart(exercise: Exercise, path: Path, seconds: float) -> Verdict:
    for needed in ("torch", "triton"):
        if not importlib.util.find_spec(needed):
            raise ModuleNotFoundError(name=needed)
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "verdict.pickle")
        arguments = [answer, exercise.name, path.absolute(), seconds]
        try:
            child = subprocess.run(
                [sys.executable, "-Pm", f"{__package__}.judge", *map(str, arguments)],
                env=interpreter_environment(),
                stdin=subprocess.DEVNULL,
                timeout=seconds + PATIENCE,
            )
        except subprocess.TimeoutExpired as error:
            waited = f"no verdict after {error.timeout:g} s"
            return Verdict(problem=f"{waited}: is the file waiting for something?")
        if not answer.exists():
            ended = f"Python ended with status {child.returncode}"
            return Verdict(problem=f"{ended} before the check was complete")
        return pickle.loads(answer.read_bytes())
