"""A whole trace, and its report in plain text."""

import itertools
import math
from dataclasses import dataclass, field

from snippets.simulator.findings import counted
from snippets.simulator.launches import SECTOR_BYTES, Access, Finding, Launch, Traffic

MAX_LISTED = 12
HEADINGS = ("tensor", "shape", "bytes read", "bytes written", "sectors", "used")


@dataclass(repr=False)
class Trace:
    """The launches of a piece of code. It prints as a report, and draws itself.

    - `findings` are the bugs, and `notes` what is worth knowing but may be intended.
    - `n_launches` and `traffic` count every launch, while `launches` leaves out the
      later ones of a very long run.
    - `failure` says why a traced script ended early.
    """

    launches: list[Launch] = field(default_factory=list)
    n_launches: int = 0
    traffic: Traffic = field(default_factory=Traffic)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # worth knowing, but not bugs
    failure: str | None = None  # why a traced script ended early

    @property
    def accesses(self) -> list[Access]:
        return [access for launch in self.launches for access in launch.accesses]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def __repr__(self) -> str:
        return report(self)


def report(trace: Trace) -> str:
    """Each launch's traffic, then the notes, then the bugs."""
    parts = []
    runs = listed(trace)
    for launch, times in runs:
        table = [HEADINGS, *rows(launch)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if column < 2 else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            for row in table
        ]
        parts.append("\n  ".join([heading(launch, times), *lines]))
    if more := trace.n_launches - sum(times for _, times in runs):
        parts.append(f"... and {counted(more, 'more launch', 'more launches')}")
    if trace.n_launches:
        parts.append(total(trace))
    parts += map(str, trace.findings)
    parts += [f"note: {note}" for note in trace.notes]
    return "\n\n".join([*parts, verdict(trace)])


def listed(trace: Trace) -> list[tuple[Launch, int]]:
    """The first few launches, each with how many just like it ran in a row."""
    runs = itertools.groupby(trace.launches, lambda one: (heading(one), rows(one)))
    return [
        (next(run), 1 + sum(1 for _ in run))
        for _, run in itertools.islice(runs, MAX_LISTED)
    ]


def heading(launch: Launch, times: int = 1) -> str:
    programs = counted(math.prod(launch.grid), "program")
    if launch.grid[1:] != (1, 1):
        programs += f" in a grid of {launch.program_name(launch.grid)}"
    repeats = f", launched {times:,} times" if times > 1 else ""
    return f"{launch.kernel}: {programs}{repeats}"


def rows(launch: Launch) -> list[tuple[str, ...]]:
    """A row for each tensor, under HEADINGS."""
    return [
        (view.name, "×".join(map(str, view.shape)) or "scalar", *_cells(traffic))
        for view in launch.tensors
        for traffic in [launch.traffic[view.name]]
    ]


def total(trace: Trace) -> str:
    traffic = trace.traffic
    return (
        f"{counted(traffic.bytes_moved, 'byte')} moved ({traffic.bytes_read:,} read, "
        f"{traffic.bytes_written:,} written), in "
        f"{counted(traffic.sectors, 'sector')} of {SECTOR_BYTES} bytes."
    )


def verdict(trace: Trace) -> str:
    found = f"{counted(len(trace.findings), 'bug')} found"
    if not trace.findings:
        found = "No bugs found" if trace.n_launches else "No kernel was launched"
    if trace.failure:
        return f"{found} before the script stopped: {trace.failure}"
    return f"{found}."


def _cells(traffic: Traffic) -> tuple[str, ...]:
    used = "-"
    if traffic.sectors:
        used = f"{traffic.bytes_moved / (traffic.sectors * SECTOR_BYTES):.0%}"
    counts = traffic.bytes_read, traffic.bytes_written, traffic.sectors
    return *(f"{count:,}" for count in counts), used
