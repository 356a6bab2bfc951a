"""Triton's error messages, with their causes, and the scripts and fixes that show them.

This also runs in a web page, so it needs only the standard library and the TOML files
beside it.
"""

import functools
import re
import textwrap
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
PAGE = "troubleshooting/errors.html"
GAP = "…"
# What a second wording has in common with the first.
SHARED = {"case", "entry", "cause", "topic", "fails", "fix", "at_the_end"}
EXCEPTION_NAME = re.compile(r"^[\w.]+(Error|Exception): ")
# docs/assets/search-ranking.js matches a paste in the same way, with these patterns.
FRAME = r'File "[^"]+", line \d+'
FROM_TRITON = r"[/\\]triton[/\\]|CompilationError|InterpreterError"


@dataclass(frozen=True)
class Message:
    """One message. The TOML files say what each field means."""

    name: str
    says: str
    case: str
    entry: str = ""
    cause: str = ""
    key: str | None = None
    common: bool = False
    raised_by: Sequence[str] = ()
    interpreter_accepts: bool = False
    triton: str | None = None
    card: str | None = None
    when: str | None = None
    report: str | None = None
    topic: str | None = None
    fails: str = ""
    fix: str = ""
    at_the_end: bool = False

    @property
    def address(self) -> str:
        """Where its entry is, from the root of the site."""
        return f"{PAGE}#{self.entry}"

    @property
    def telling_parts(self) -> list[str]:
        """What any reader's copy of this message holds, in order, on one line."""
        return (self.key or EXCEPTION_NAME.sub("", self.says)).split(GAP)

    def is_in(self, output: str) -> bool:
        """Whether `output` holds these words, with anything in place of each gap."""
        pattern = ".*".join(map(re.escape, self.says.split(GAP)))
        return re.search(pattern, output, re.DOTALL) is not None


@functools.cache
def messages() -> dict[str, Message]:
    """Every message by name."""
    found: dict[str, Message] = {}
    tables: dict[str, dict] = {}
    for path in sorted(FOLDER.glob("*.toml")):
        tables |= tomllib.loads(path.read_text("utf-8"))
    for name, table in tables.items():
        first = table.pop("same_as", name)
        shared = {"case": first, "entry": first.replace("_", "-")}
        shared |= {f: value for f, value in tables[first].items() if f in SHARED}
        found[name] = Message(name, **shared | table)
    return found


def most_telling_first() -> list[Message]:
    return sorted(messages().values(), key=lambda m: -len("".join(m.telling_parts)))


def match(error: str) -> Message | None:
    """The known message in an error's text, which may be a whole traceback.

    Pass the traceback where there is one: it tells Triton's errors from others that
    have the same words. Of several messages, the one that says most is chosen.
    """
    # An exception that quotes another puts backslashes before the quotes.
    lines = error.replace("\\'", "'").splitlines()
    elsewhere = re.search(FRAME, error) and not re.search(FROM_TRITON, error)
    known = [m for m in most_telling_first() if not (m.common and elsewhere)]
    # Indented lines are quoted source, which may hold the words of another error.
    for some in ([line for line in lines if not line.startswith(" ")], lines):
        for message in known:
            if any(_holds(line, message.telling_parts) for line in some):
                return message
    return None


def explain(message: str) -> str | None:
    """The cause of an error in a sentence, and where its entry is; None if unknown."""
    known = match(message)
    return f"{known.cause} See {known.address} on the site." if known else None


def _holds(line: str, parts: list[str]) -> bool:
    for part in parts:
        _, found, line = line.partition(part)
        if not found:
            return False
    return True


def script(case: str) -> Path:
    return FOLDER / "cases" / f"{case}.py"


def short_script(message: Message, lines: str) -> str:
    """The short entries' script, with these lines where `message` wants them."""
    place = "at the end" if message.at_the_end else "in the kernel"
    return re.sub(
        f'( *)# Lines "{place}" go here.',
        lambda found: textwrap.indent(lines, found[1]),
        script("short").read_text("utf-8"),
    )


def diff(case: str) -> Path:
    return FOLDER / "cases" / f"{case}.diff"


def patched(source: str, changes: str) -> str:
    """`source` after each hunk of `changes`, which must fit in exactly one place."""
    for hunk in changes.split("@@\n"):
        lines = hunk.splitlines()
        before, after = (
            "\n" + "".join(f"{line[1:]}\n" for line in lines if line[:1] != left_out)
            for left_out in "+-"
        )
        if (places := source.count(before)) != 1:
            raise ValueError(f"this hunk fits in {places} places:\n{hunk}")
        source = source.replace(before, after)
    return source
