"""What a check found, and its words. Plain data, to cross between processes."""

import linecache
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from snippets.bench.units import Bytes, Count, Percent, Ratio, Seconds

Status = Literal["ok", "FAIL", "refused", "skipped"]
WIDTH = 80
MAX_PROBLEMS = 4

LESSONS = {
    "masks": "lessons/basics.html#masks",
    "strides": "lessons/strides.html",
    "sectors": "lessons/strides.html#what-a-stride-costs",
    "compiler": "lessons/compiler.html#where-it-breaks",
    "races": "lessons/reductions.html#a-few-long-rows",
    "precision": "lessons/precision.html#what-you-sum-in",
    "overflow": "troubleshooting/wrong-results.html#exp-overflow",
    "padding": "troubleshooting/wrong-results.html#padding-value",
    "gradients": "lessons/norms.html#the-backward-pass",
    "values": "troubleshooting/wrong-results.html",
    "errors": "troubleshooting/errors.html",
    "fusion": "lessons/fusion.html",
    "matmul": "lessons/fast-matmul.html",
    "shipping": "lessons/operators.html",
    "start": "lessons/your-own-kernel.html",
}


@dataclass(frozen=True)
class Row:
    """How one trial ended. `refused` is the launcher's own no, and is no failure."""

    label: str
    status: Status
    words: str = ""
    place: tuple[str, int] | None = None  # a file and a line
    lesson: str = "values"  # a key of LESSONS

    def __str__(self) -> str:
        line = f"  {self.status:8} {self.label}"
        if self.status == "FAIL" or not self.words:
            return line
        return _filled(f"{line}: {self.words}", hanging=11)

    def in_full(self) -> str:
        lines = [_filled(part) for part in f"{self.label}: {self.words}".splitlines()]
        if self.place:
            text = linecache.getline(*self.place).strip()[:200]
            lines += [f"  {Path(self.place[0]).name}:{self.place[1]}", f"    {text}"]
        return "\n".join(lines)


@dataclass(frozen=True)
class Work:
    """The least that a call must do: each input read, and each result written, once."""

    size: int
    bytes: int
    flops: int  # of the reference's matrix products

    def floor(self, copy_bytes: float, matmul_flops: float) -> tuple[float, str]:
        """The seconds that it takes at a card's ceilings, and which of them applies."""
        times = [
            (self.bytes / copy_bytes, f"{Bytes(self.bytes)} at the rate of a copy"),
            (
                self.flops / matmul_flops,
                f"{Count(self.flops / 1e9)} GFLOP at the rate of a 16-bit matmul",
            ),
        ]
        return max(times)


@dataclass(frozen=True)
class Cost:
    """What the simulator counted at one size, and the work at a size worth timing."""

    least: Work
    launches: int
    moved: int
    sectors_used: float
    large: Work
    floor: tuple[float, str]  # of `large`, on an H100

    @property
    def lesson(self) -> str:
        if self.sectors_used < 0.5:
            return "sectors"
        if self.large.flops:
            return "matmul"
        return "fusion" if self.launches > 1 else "shipping"

    def __str__(self) -> str:
        seconds, limit = self.floor
        who = f"{self.launches:,} launches ask" if self.launches > 1 else "launch asks"
        ratio = self.moved / self.least.bytes
        against = f"{Ratio(ratio)} the least possible"
        if ratio < 0.99:
            against = (
                f"{Percent(ratio)} of the inputs and results that the floor counts"
            )
        bytes_moved = (
            f"At size {self.least.size:,} its {who} for {Bytes(self.moved)}, {against}"
            f", in sectors that are {Percent(self.sectors_used)} used."
        )
        floor = (
            f"At size {self.large.size:,} the floor on an H100 is about "
            f"{roughly(seconds)}: {limit}."
        )
        if seconds < 1e-6:
            floor += " Any launch takes longer, so choose a size with --large."
        return f"{_filled(bytes_moved)}\n{_filled(floor)}"


@dataclass
class Report:
    """It prints as the end of the command's output: the rows have gone before."""

    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacle: str | None = None  # why there is no verdict
    gradients: bool = False  # whether they were compared
    cost: Cost | None = None
    timings: str | None = None

    def having(self, status: Status) -> list[Row]:
        return [row for row in self.rows if row.status == status]

    @property
    def is_right(self) -> bool:
        return not (self.having("FAIL") or self.obstacle)

    def __str__(self) -> str:
        # One bug fails many trials. The first at each line, or of each kind, tells it.
        problems: dict[object, Row] = {}
        for row in self.having("FAIL"):
            problems.setdefault((row.place, row.lesson), row)
        parts = [row.in_full() for row in [*problems.values()][:MAX_PROBLEMS]]
        parts += [_filled(f"note: {note}") for note in self.notes]
        return "\n\n".join([*parts, "\n".join(self._verdict())])

    def _verdict(self) -> list[str]:
        passed, failed = self.having("ok"), self.having("FAIL")
        if failed:
            total, lesson = len(failed) + len(passed), failed[0].lesson
            which = f"{len(failed)} of {total} checks" if passed else "at once"
            lines = [f"Wrong: it fails {which}."]
        elif self.obstacle:
            lines, lesson = [_filled(f"Not checked: {self.obstacle}")], "start"
        else:
            text = f"Right in all {len(passed)} checks"
            text += (
                ", gradients included." if self.gradients else ", with no gradients."
            )
            if refused := self.having("refused"):
                text += f" It refuses the inputs of {len(refused)} more."
            if skipped := self.having("skipped"):
                text += f" Skipped: {', '.join(row.label for row in skipped)}."
            lines = [_filled(text), *map(str, filter(None, [self.cost, self.timings]))]
            lesson = self.cost.lesson if self.cost else "shipping"
        return [*lines, f"Read next: {LESSONS[lesson]} on the site."]


def roughly(seconds: float) -> str:
    """To two digits, since a ceiling moves a little from run to run."""
    number, unit = str(Seconds(float(f"{seconds:.2g}"))).split()
    return f"{float(number.replace(',', '')):g}\N{NO-BREAK SPACE}{unit}"


def _filled(text: str, hanging: int = 0) -> str:
    lines = textwrap.fill(
        text,
        WIDTH,
        subsequent_indent=" " * hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace("\N{NO-BREAK SPACE}", " ")
