"""Find the fenced blocks of a page, at any depth of tabs, admonitions and lists."""

import re
import shlex
from dataclasses import dataclass

FENCE = re.compile(
    r"^(?P<indent>[ \t>]*)(?P<ticks>`{3,}|~{3,})(?P<info>[^`\n]*)\n"
    r"(?P<body>(?:[^\n]*\n)*?)(?P=indent)(?P=ticks)[ \t]*$",
    re.MULTILINE,
)
ENDS = "since", "until"


@dataclass(frozen=True)
class Fence:
    """One block. `line` is that of its opening fence, counted from 1."""

    line: int
    language: str
    classes: frozenset[str]
    attributes: dict[str, str]
    body: str

    @property
    def is_python(self) -> bool:
        return self.language.lower() in ("python", "py", "python3", "py3", "pycon")

    def suits(self, triton: str) -> bool:
        """Whether that version is from its `data-since` up to its `data-until`."""
        first, last = (self.attributes.get(f"data-{x}", triton) for x in ENDS)
        return release(first) <= release(triton) <= release(last)


def release(version: str) -> tuple[int, ...]:
    """Such as (3, 10), for "3.10.1"."""
    return tuple(map(int, version.split(".")[:2]))


def find(markdown: str) -> list[Fence]:
    """Every block, for fences like ```python and like ```{.python .gpu title="x"}."""
    fences = []
    for match in FENCE.finditer(markdown):
        words = shlex.split(re.sub("[{}]", " ", match["info"]))
        names = [word.lstrip(".") for word in words if "=" not in word]
        lines = match["body"].splitlines()
        fences.append(
            Fence(
                line=markdown.count("\n", 0, match.start()) + 1,
                language=names[0] if names else "",
                classes=frozenset(names[1:]),
                attributes=dict(word.split("=", 1) for word in words if "=" in word),
                body="".join(line[len(match["indent"]) :] + "\n" for line in lines),
            )
        )
    return fences
