"""What a check found. Plain data, so that it can cross from one process to another."""

import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from snippets.simulator.traces import Trace


class Mistake(BaseException):
    """What is wrong with an answer, in the learner's terms.

    Like KeyboardInterrupt it is no Exception, so that neither the interpreter nor the
    answer itself catches it on its way out of a kernel.
    """

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class OutOfTime(Mistake):
    """For whoever holds a clock, to raise in an answer that is still running."""


@dataclass
class Verdict:
    """The cases that passed, and the first problem. It prints as the command's report.

    The answer is right if `problem` is None.
    """

    passed: list[tuple[str, int, int]] = field(default_factory=list)  # bytes, budget
    case: str | None = None  # where the problem arose, unless before the first
    problem: str | None = None
    line: int | None = None
    trace: Trace | None = None  # of that case, as far as it ran
    exercise: str = ""
    file: str = ""
    source: str = ""

    def __str__(self) -> str:
        width = max((len(label) for label, *_ in self.passed), default=0)
        lines = [self.exercise]
        for label, moved, budget in self.passed:
            lines.append(f"  ok    {label:{width}}  {moved:>9,} bytes of {budget:,}")
        if self.case:
            lines.append(f"  FAIL  {self.case}")
        if self.problem is None:
            return "\n".join([*lines, "", "Solved."])
        lines.append("")
        lines += [textwrap.fill(part, 80) for part in self.problem.splitlines()]
        if self.line:
            text = "".join(self.source.split("\n")[self.line - 1 : self.line])
            lines += [f"  {Path(self.file).name}:{self.line}"]
            lines += [f"    {text.strip()[:200]}"]
        return "\n".join(lines)
