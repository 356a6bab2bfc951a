"""Check and read includes, which pymdownx.snippets lets go wrong in silence."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from snippets.paths import PACKAGE

BASE = PACKAGE.parent
SCISSORS = "--8<--"
INCLUDE = re.compile(r'[ \t>]*--8<-- "(?P<path>[^":]+)(?::(?P<section>[a-z][\w-]*))?"')


class IncludeError(Exception):
    """An include that would show the wrong text, or none."""


def target(line: str) -> tuple[Path, str | None] | None:
    """The file and section that `line` includes; None if it is no include."""
    if not re.match(r"[ \t>]*-+8<-+", line):
        return None
    match = INCLUDE.fullmatch(line)
    if not match:
        raise IncludeError(
            f'write {SCISSORS} "FILE" or {SCISSORS} "FILE:SECTION", with no line '
            f"numbers and nothing after it, not {line.lstrip()!r}"
        )
    if not (BASE / match["path"]).is_file():
        raise IncludeError(f"there is no file {match['path']} to include")
    return BASE / match["path"], match["section"]


def read(path: Path, section: str | None = None) -> str:
    """A file, or one marked section of it, without the markers."""
    lines = path.read_text("utf-8").splitlines()
    if section:
        start, end = (
            _marker(path, lines, f"[{e}:{section}]") for e in ("start", "end")
        )
        if end <= start + 1:
            raise IncludeError(f"the section {section!r} of {path.name} is empty")
        lines = lines[start:end]
    return textwrap.dedent("".join(f"{x}\n" for x in lines if f"{SCISSORS} [" not in x))


def read_line_for_line(path: Path) -> str:
    """A file with a blank line for each marker, so that cited line numbers hold."""
    return (
        re.sub(rf"(?m)^.*{SCISSORS} \[.*", "", path.read_text("utf-8")).rstrip() + "\n"
    )


def _marker(path: Path, lines: list[str], marker: str) -> int:
    found = [i for i, line in enumerate(lines) if f"{SCISSORS} {marker}" in line]
    if len(found) != 1:
        raise IncludeError(
            f"{path.name} needs one marker {marker}, and has {len(found)}"
        )
    return found[0]


def expand(text: str) -> str:
    """`text` with each include replaced by what it includes."""
    return "".join(
        read(*found) if (found := target(line)) else f"{line}\n"
        for line in text.splitlines()
    )


def problems(markdown: str) -> Iterator[str]:
    """What is wrong with each broken include."""
    for line in markdown.splitlines():
        try:
            expand(line)
        except IncludeError as error:
            yield f"broken include: {error}"
