"""What holds for each exercise. Its own mistakes are in answers/NAME.py."""

import contextlib
import importlib
import re

import pytest

from snippets.compiling.compiler import TARGETS, USUAL_TARGETS, compile_launches
from snippets.exercises import catalog, values
from snippets.exercises.case import as_list, task
from snippets.exercises.pace import Pace
from snippets.running.apart import call_apart
from tests.exercises.support import (
    EXERCISES,
    assert_solved,
    assert_told,
    edited,
    judged,
    solution,
)
from tests.support import ROOT

every_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda e: e.stem)


def answers(exercise):
    return importlib.import_module(f"tests.exercises.answers.{exercise.stem}")


def each(kind):
    return [
        pytest.param(exercise, answer, id=f"{exercise.stem}-{number}")
        for exercise in EXERCISES
        for number, answer in enumerate(getattr(answers(exercise), kind))
    ]


@pytest.mark.interpreter
@every_exercise
def test_the_solution_passes(exercise, tmp_path):
    assert_solved(judged(exercise, edited(exercise, {}), tmp_path))


@pytest.mark.interpreter
@every_exercise
def test_the_starter_fails(exercise, tmp_path):
    report = judged(exercise, exercise.starter.read_text("utf-8"), tmp_path)
    assert_told(report, answers(exercise).STARTER)


@pytest.mark.interpreter
@pytest.mark.parametrize(("exercise", "mistake"), each("MISTAKES"))
def test_a_typical_mistake_gets_its_message(exercise, mistake, tmp_path, monkeypatch):
    monkeypatch.setattr(Pace, "counting", contextlib.nullcontext)  # it slows them down
    edits, message = mistake
    assert_told(judged(exercise, edited(exercise, edits), tmp_path), message)


@pytest.mark.interpreter
@pytest.mark.parametrize(("exercise", "edits"), each("ALSO_RIGHT"))
def test_a_right_answer_written_differently_passes(exercise, edits, tmp_path):
    assert_solved(judged(exercise, edited(exercise, edits), tmp_path))


@pytest.mark.gpu
@every_exercise
def test_the_solution_is_right_on_a_gpu(exercise, poisoned_memory):
    asked = task(exercise.name)
    for case in asked.cases:
        expected = case.expected(asked.reference)
        results = as_list(solution(exercise)(*case.tensors("cuda").values()))
        values.check_form(exercise.function, results, expected)
        for result, right in zip(results, expected, strict=True):
            got = result.cpu().numpy()
            assert not values.wrong_elements(got, right, case), case.label


def launches():
    """Each solution on its largest case."""
    for exercise in EXERCISES:
        case = max(task(exercise.name).cases, key=lambda case: case.max_bytes)
        solution(exercise)(*case.tensors("meta").values())


@pytest.mark.full
def test_every_solution_compiles_for_every_target():
    code = f"from {__name__} import launches\nlaunches()"
    compiled = compile_launches(code, USUAL_TARGETS)
    assert {(one.module.rpartition(".")[2], one.target) for one in compiled} == {
        (exercise.stem, target) for exercise in EXERCISES for target in USUAL_TARGETS
    }
    assert all(one.shared_bytes <= TARGETS[one.target].shared_limit for one in compiled)


def refused_though_right(folder):
    """For a process that compiles as well: what it says of the right answers."""
    verdicts = [
        judged(exercise, edited(exercise, edits), folder)
        for exercise in EXERCISES
        for edits in answers(exercise).ALSO_RIGHT
    ]
    return [str(verdict) for verdict in verdicts if verdict.problem]


@pytest.mark.full
def test_the_compiler_takes_the_other_right_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    assert call_apart(f"{__name__}:refused_though_right", tmp_path) == []


@every_exercise
def test_the_exercise_is_complete(exercise):
    assert answers(exercise).MISTAKES and answers(exercise).ALSO_RIGHT
    assert len(task(exercise.name).cases) >= 3
    starter = exercise.starter.read_text("utf-8")
    assert starter.startswith(f"# Exercise: {exercise.name}\n")
    page = (ROOT / f"docs/exercises/{exercise.name}.md").read_text("utf-8")
    parts = [
        "{{ exercise_picture(",
        "{{ exercise_start() }}",
        '??? tip "Hint',
        '??? success "Solution"',
        f'"snippets/exercises/solutions/{exercise.stem}.py',
        "{{ exercise_next() }}",
    ]
    assert re.search(".*".join(map(re.escape, parts)), page, re.DOTALL), parts


def test_no_file_belongs_to_no_exercise():
    stems = {exercise.stem for exercise in EXERCISES}
    for folder in ("starters", "solutions", ROOT / "tests/exercises/answers"):
        assert {p.stem for p in (catalog.FOLDER / folder).glob("[!_]*.py")} == stems
    pages = {page.stem for page in (ROOT / "docs/exercises").glob("*.md")}
    assert pages == {"index", *(exercise.name for exercise in EXERCISES)}
