"""What is kept of a launch. Plain data: reading it needs neither torch nor Triton."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from snippets.simulator.views import View

SECTOR_BYTES = 32

# A launch that would take a trace past one of these is still checked and counted, but
# its accesses are not kept.
MAX_ACCESSES = 5_000
MAX_LANES = 500_000
# Later launches are still checked, and count towards `Trace.traffic`.
MAX_LAUNCHES = 1_000

Program = tuple[int, int, int]
Kind = Literal["load", "store", "atomic"]


@dataclass(frozen=True)
class Function:
    """The source of a kernel, or of a function that it calls."""

    name: str
    file: str
    first_line: int
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Site:
    """A place in the source, as a rule an access. It may run on to `last_line`."""

    function: Function
    line: int
    last_line: int
    operation: str = ""  # as Triton names it: "load", "atomic_add"
    has_mask: bool = False

    @property
    def kind(self) -> Kind:
        if self.operation in ("load", "gather", "atomic_load", "atomic_poll"):
            return "load"
        return "atomic" if self.operation.startswith("atomic") else "store"

    @property
    def file(self) -> str:
        return self.function.file

    @property
    def text(self) -> str:
        first = self.line - self.function.first_line
        lines = self.function.lines[first : first + self.last_line - self.line + 1]
        return " ".join(line.strip() for line in lines)

    def __str__(self) -> str:
        return f"{Path(self.file).name}:{self.line}"


@dataclass(frozen=True)
class Traffic:
    """Bytes asked for, and 32-byte sectors touched, summed over accesses.

    Within one access, lanes that share an address or a sector count once. Nothing is
    assumed of caches. An atomic both reads and writes.
    """

    bytes_read: int = 0
    bytes_written: int = 0
    sectors_read: int = 0
    sectors_written: int = 0

    @property
    def bytes_moved(self) -> int:
        return self.bytes_read + self.bytes_written

    @property
    def sectors(self) -> int:
        return self.sectors_read + self.sectors_written

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(
            self.bytes_read + other.bytes_read,
            self.bytes_written + other.bytes_written,
            self.sectors_read + other.sectors_read,
            self.sectors_written + other.sectors_written,
        )


@dataclass(frozen=True, eq=False)
class Access:
    """One program's load, store or atomic on one tensor.

    The arrays have the block's shape, with one entry a lane.
    """

    program: Program
    site: Site
    iteration: int  # how often this program has been here before
    tensor: View
    offsets: np.ndarray
    mask: np.ndarray  # False where a lane is switched off
    values: np.ndarray | None  # what was written; bfloat16 as its bits
    traffic: Traffic
    stopped: bool = False  # it was out of bounds, and never happened

    @property
    def elements(self) -> np.ndarray:
        """The element of each lane that is on, or -1 if it is outside the tensor."""
        return self.tensor.locate(self.offsets[self.mask])


@dataclass
class Launch:
    """One call of `kernel[grid](...)`. Programs run as on a GPU: axis 0 fastest.

    `traffic` is by the name of each tensor argument. A launch that is `too_large` was
    checked and counted, but its `accesses` were not kept.
    """

    kernel: str
    grid: Program = (0, 0, 0)
    tensors: list[View] = field(default_factory=list)
    constants: dict[str, str] = field(default_factory=dict)
    traffic: dict[str, Traffic] = field(default_factory=dict)  # by tensor name
    accesses: list[Access] = field(default_factory=list)
    too_large: bool = False  # if so, `accesses` is empty

    def program_name(self, program: Program) -> str:
        """Such as `3` or `(1, 2)`: without the axes that the grid does not use."""
        rank = 3 if self.grid[2] > 1 else 2 if self.grid[1] > 1 else 1
        return str(program[0] if rank == 1 else program[:rank])


@dataclass(frozen=True)
class Finding:
    """A bug. `index` and `programs` are of its first case, and `count` of all."""

    kind: str  # such as "out of bounds"
    message: str
    kernel: str
    tensor: View | None  # None if it is about no one tensor
    site: Site  # for "never written", the store that came nearest
    programs: tuple[Program, ...] = ()
    offset: int = 0
    index: tuple[int, ...] | None = None  # None where no index leads to the offset
    count: int = 1

    def __str__(self) -> str:
        where = f"in {self.site.function.name}, {self.site}"
        return f"{self.kind}: {self.message}\n  {where}\n    {self.site.text}"
