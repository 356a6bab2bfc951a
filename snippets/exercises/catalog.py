"""Find the exercises. Their files are read as text, so this needs no torch."""

import ast
import difflib
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from snippets.errors import UserError
from snippets.paths import SITE

FOLDER = Path(__file__).resolve().parent
LEVELS = ("warm-up", "practice", "challenge")


@dataclass(frozen=True)
class Exercise:
    """One exercise. An answer is a file that defines `function`."""

    name: str  # such as "masked-add"
    summary: str
    lesson: str
    level: str
    function: str

    @property
    def stem(self) -> str:
        return self.name.replace("-", "_")

    @property
    def task_module(self) -> str:
        return f"{__package__}.tasks.{self.stem}"

    @property
    def starter(self) -> Path:
        return FOLDER / "starters" / f"{self.stem}.py"

    @property
    def solution(self) -> Path:
        return FOLDER / "solutions" / f"{self.stem}.py"


def exercises() -> list[Exercise]:
    """Every exercise, in the order of the lessons and then from easy to hard."""
    path = re.findall(r"lessons/([\w-]+)\.md", (SITE / "mkdocs.yml").read_text("utf-8"))
    found = [_read(task, path) for task in sorted(FOLDER.glob("tasks/[!_]*.py"))]
    return sorted(found, key=lambda e: (path.index(e.lesson), LEVELS.index(e.level)))


def by_lesson() -> dict[str, list[Exercise]]:
    grouped: dict[str, list[Exercise]] = {}
    for exercise in exercises():
        grouped.setdefault(exercise.lesson, []).append(exercise)
    return grouped


def find(name: str) -> Exercise:
    """The exercise called `name`, which may be spelt as its file is."""
    known = {exercise.name: exercise for exercise in exercises()}
    wanted = name.lower().removesuffix(".py").replace("_", "-")
    if wanted in known:
        return known[wanted]
    advice = "`triton-measured exercise list` shows them all"
    for close in difflib.get_close_matches(wanted, known, n=1):
        advice = f"did you mean {close}?"
    raise UserError(f"no exercise is called {name!r}: {advice}")


def answered_by(path: Path, source: str) -> Exercise:
    """The exercise that a file names in a comment, or by its name, or its function."""
    if named := re.search(r"^#\s*exercise:\s*(\S+)", source, re.I | re.M):
        return find(named[1])
    known = exercises()
    defined = re.findall(r"^def (\w+)", source, re.M)
    matches = [e for e in known if path.stem in (e.stem, e.name)]
    matches = matches or [e for e in known if e.function in defined]
    if len(matches) != 1:
        raise UserError(
            f"cannot tell which exercise {path} answers: give it a first line such as "
            f"`# Exercise: {(matches or known)[0].name}`"
        )
    return matches[0]


def _read(task: Path, lessons: list[str]) -> Exercise:
    summary, facts = _header(task.read_text("utf-8"))
    for key, allowed in (("LESSON", lessons), ("LEVEL", LEVELS)):
        if facts.get(key) not in allowed:
            raise ValueError(f"{task}: set {key} to one of {', '.join(allowed)}")
    return Exercise(
        name=task.stem.replace("_", "-"),
        summary=summary,
        lesson=facts["LESSON"],
        level=facts["LEVEL"],
        function=facts.get("FUNCTION", task.stem),
    )


@functools.cache
def _header(source: str) -> tuple[str, dict[str, str]]:
    """A module's first docstring line, and the constants that it assigns."""
    module = ast.parse(source)
    facts = {
        ast.unparse(node.targets[0]): str(node.value.value)
        for node in module.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    }
    return (ast.get_docstring(module) or "").partition("\n")[0], facts
