"""The record of one suite on one card, and its JSON file. Needs no torch and no GPU.

Units are seconds, bytes and floating-point operations throughout.
"""

import json
import math
import os
import tempfile
from dataclasses import MISSING, asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from snippets.errors import UserError

FORMAT = 1

# The measures that hold the median and spread of the same call in a loop of Python's.
IN_A_LOOP = ("seconds in a loop", "spread in a loop")


def is_ours(contender: str) -> bool:
    """Whether the name is that of a finished operation: "ops", or "ops.add"."""
    return contender.partition(".")[0] == "ops"


class RecordError(UserError):
    """A file is not a record that this version can read."""


@dataclass(frozen=True)
class Stamp:
    """The machine and the software that a record came from."""

    card: str
    capability: str
    sm_count: int
    l2_bytes: int
    memory_bytes: int
    cpu: str
    driver: str
    cuda: str
    torch: str
    triton: str
    python: str
    date: str
    liger: str | None = None


@dataclass(frozen=True)
class Ceilings:
    """A second's worth of a large copy (read plus written) and of a 16-bit matmul."""

    copy_bytes: float
    matmul_flops: float

    def __post_init__(self) -> None:
        if min(self.copy_bytes, self.matmul_flops) <= 0:
            raise ValueError("ceilings must be above zero")


@dataclass(frozen=True)
class Result:
    """One contender on one case. `spread` is the interquartile range of its times."""

    clock: str
    bytes: int
    flops: int
    median: float
    spread: float
    samples: int
    error: float
    peak_bytes: int
    launches: int | None = None
    measures: dict[str, float] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.median <= 0 or min(self.bytes, self.flops, self.spread, self.error) < 0:
            raise ValueError("the median must be above zero, and no figure below it")


@dataclass(frozen=True)
class CaseResults:
    """One case. Who was not timed is under `absent` or `failed`, with the reason."""

    experiment: str
    label: str
    params: dict[str, int | float | str]
    results: dict[str, Result] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    skipped: str | None = None


@dataclass(frozen=True)
class Record:
    """One suite, measured on one card in one run."""

    suite: str
    code_hash: str
    quick: bool
    stamp: Stamp
    ceilings: Ceilings
    cases: list[CaseResults]

    def __post_init__(self) -> None:
        if not self.cases:
            raise ValueError("it has no cases")

    def experiments(self) -> dict[str, list[CaseResults]]:
        """The cases by experiment, in the order of the suite."""
        grouped: dict[str, list[CaseResults]] = {}
        for case in self.cases:
            grouped.setdefault(case.experiment, []).append(case)
        return grouped


def _without_empty_texts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in pairs if value or name != "texts"}


def as_json(record: Record) -> str:
    """The text of the record's file."""
    data = asdict(record, dict_factory=_without_empty_texts)
    return json.dumps({"format": FORMAT, **data}, indent=1, allow_nan=False) + "\n"


def write(record: Record, path: Path) -> None:
    """Write the whole record or nothing: an earlier file survives any failure."""
    text = as_json(record)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder, path.name)
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def read(path: Path) -> Record:
    """Read a record, or raise RecordError with the file and what is wrong in it."""
    try:
        data = json.loads(path.read_bytes())
        if not isinstance(data, dict):
            raise ValueError("it is not a JSON object")
        version = data.pop("format", None)
        if type(version) is not int or version < 1:
            raise ValueError("it has no format number")
        if version > FORMAT:
            raise RecordError(
                f"{path} has the newer format {version}, and this version reads up to "
                f"{FORMAT}: upgrade triton-measured"
            )
        return _decode(Record, data, "record")
    except ValueError as error:
        raise RecordError(
            f"{path} is damaged: {error}. Restore it, or delete it and measure again"
        ) from error


def _decode(kind: Any, value: Any, where: str) -> Any:
    """`value` from JSON as the annotated type `kind`, checked all the way down."""
    origin, args = get_origin(kind), get_args(kind)
    if is_dataclass(kind) and isinstance(value, dict):
        return _decode_fields(kind, value, where)
    if origin is list and isinstance(value, list):
        return [_decode(args[0], v, f"{where}[{i}]") for i, v in enumerate(value)]
    if origin is dict and isinstance(value, dict):
        return {k: _decode(args[1], v, f"{where}[{k!r}]") for k, v in value.items()}
    accepted = set(args if origin is UnionType else [kind])
    if float in accepted:
        accepted.add(int)
    if type(value) in accepted and (type(value) is not float or math.isfinite(value)):
        return value
    raise ValueError(f"{where} cannot be {value!r:.40}")


def _decode_fields(kind: Any, data: dict[str, Any], where: str) -> Any:
    values = {}
    for spec in fields(kind):
        if spec.name in data:
            here = f"{where}.{spec.name}"
            values[spec.name] = _decode(spec.type, data[spec.name], here)
        elif spec.default is MISSING and spec.default_factory is MISSING:
            raise ValueError(f"{where} lacks {spec.name!r}")
    if unknown := sorted(data.keys() - values.keys()):
        raise ValueError(f"{where} has the unknown field {unknown[0]!r}")
    try:
        return kind(**values)
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from error
