"""The parts of the exercise pages that come from the exercises themselves."""

import math
import posixpath
import textwrap
from pathlib import PurePosixPath
from typing import Any

from scripts import includes
from scripts.directives import Block, Page, directive, title_of
from scripts.directives.playground import missing_notice
from scripts.directives.traces import trace
from snippets.exercises import catalog, checker, pace
from snippets.exercises.case import task
from snippets.exercises.catalog import Exercise
from snippets.paths import SITE

DEMONSTRATION = 'if __name__ == "__main__":\n'


@directive
def exercise_table(page: Page) -> str:
    """Every exercise, under its lesson, in the order of the path."""
    parts = ['<p class="exercise-progress"></p>', ""]
    for lesson, exercises in catalog.by_lesson().items():
        parts += [f"### After {_link(page, 'lessons', lesson)}", ""]
        parts += [_item(page, exercise) for exercise in exercises] + [""]
    return "\n".join(parts)


@directive
def exercises(page: Page) -> str:
    """On a lesson's page: a list of that lesson's exercises."""
    lesson = PurePosixPath(page.path).stem
    if not (found := catalog.by_lesson().get(lesson)):
        raise LookupError(f"no exercise has LESSON = {lesson!r}")
    return "\n".join(_item(page, exercise) for exercise in found)


@directive
def exercise_picture(page: Page, **options: Any) -> Block:
    """The accesses that the solution makes on the starter's own demonstration."""
    return trace(page, picture_code(_of(page)), source=False, **options)


def picture_code(exercise: Exercise) -> str:
    _, found, body = exercise.starter.read_text("utf-8").partition(DEMONSTRATION)
    if not found:
        raise LookupError(f"{exercise.starter.name} must end with {DEMONSTRATION}")
    module = f"snippets.exercises.solutions.{exercise.stem}"
    imports = f"import torch\nfrom {module} import {exercise.function}\n"
    return f"{imports}print = lambda *values: None\n{textwrap.dedent(body)}"


@directive
def exercise_start(page: Page) -> str:
    """The starter, to become an editor, with the commands and budgets folded away."""
    exercise = _of(page)
    file = exercise.starter.name
    notice = missing_notice()
    editor = "" if notice else f'data-exercise="{exercise.name}" data-file="{file}" '
    start = textwrap.dedent(f"""\
        {notice}
        <div {editor}markdown>

        ```python
        --8<-- "{exercise.starter.relative_to(includes.BASE).as_posix()}"
        ```

        </div>

        {_solved_mark(exercise)}

        ??? note "On your own machine"

            [With the package installed](../install.md), these commands write the
            starter and judge it. The second also takes a file downloaded from here.

            ```bash
            triton-measured exercise start {exercise.name}
            triton-measured exercise check {file}
            ```
        """)
    folded = textwrap.indent(budgets(exercise), "    ")
    return f'{start}\n??? note "The cases, and their budgets"\n\n{folded}\n'


def budgets(exercise: Exercise) -> str:
    """Every limit that the judge puts on an answer, in Markdown."""
    cases = task(exercise.name).cases
    limits: dict[str, list[float]] = {
        "bytes moved": [case.max_bytes for case in cases],
        "sectors": [case.max_sectors for case in cases],
        "launches": [case.max_launches for case in cases],
        "programs a launch": [case.max_programs for case in cases],
        "lanes a load or store": [case.max_lanes for case in cases],
    }
    columns = {
        heading: ["any" if limit == math.inf else f"{limit:,}" for limit in column]
        for heading, column in limits.items()
        if min(column) < math.inf
    }
    labels = [f"`{case.label}`" for case in cases]
    rows = [
        ("case", *columns),
        ("---", *["--:"] * len(columns)),
        *zip(labels, *columns.values(), strict=True),
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return (
        f"Each figure is the most that an answer may use.\n\n{table}\n\n"
        f"A loop is taken to be endless if a program runs {pace.KERNEL_LINES:,} lines "
        "without reaching memory that is new to it, or if the Python around the "
        f"kernels runs {pace.PYTHON_LINES:,} without a launch. The command also stops "
        f"after {checker.SECONDS:g} s of CPU time, unless `--seconds` gives it more."
    )


@directive
def exercise_next(page: Page) -> str:
    """Links to the exercise's lesson, to the next exercise and to the list."""
    exercise, everything = _of(page), catalog.exercises()
    text = f"This exercise goes with {_link(page, 'lessons', exercise.lesson)}. "
    for following in everything[everything.index(exercise) + 1 :][:1]:
        text += f"The next is {_link(page, 'exercises', following.name)}"
        if following.lesson != exercise.lesson:
            text += f", after the lesson {_link(page, 'lessons', following.lesson)}"
        text += ". "
    return text + "Or choose from [all the exercises](index.md)."


def _of(page: Page) -> Exercise:
    return catalog.find(PurePosixPath(page.path).stem)


def _item(page: Page, exercise: Exercise) -> str:
    link = _link(page, "exercises", exercise.name)
    return f"- {link} ({exercise.level}). {exercise.summary} {_solved_mark(exercise)}"


def _solved_mark(exercise: Exercise) -> str:
    """run.js shows it to a reader who has solved the exercise in the page."""
    return (
        f'<span data-solved="{exercise.name}" data-search-exclude hidden>Solved</span>'
    )


def _link(page: Page, folder: str, name: str) -> str:
    """A Markdown link to a page, under its title."""
    title = title_of(SITE / "docs" / folder / f"{name}.md")
    here = posixpath.dirname(page.path) or "."
    return f"[{title}]({posixpath.relpath(f'{folder}/{name}.md', here)})"
