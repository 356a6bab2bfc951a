"""What holds for each exercise. Its own mistakes are in answers/NAME.py."""

import dataclasses
import importlib
import re

import pytest

from snippets.compiling.compiler import TARGETS, USUAL_TARGETS, compile_launches
from snippets.exercises import catalog, values
from tests.exercises.support import (
    EXERCISES,
    assert_solved,
    assert_told,
    edited,
    judged,
    solution,
    task,
)
from tests.support import ROOT

every_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda e: e.stem)

WITH_TORCH = """
import torch, triton, triton.language as tl
from {task} import reference

@triton.jit
def copy_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + offsets, tl.load(x_ptr + offsets, offsets < n), offsets < n)

def copied(x):
    out = torch.empty_like(x)
    copy_kernel[(triton.cdiv(x.numel(), 256),)](x, out, x.numel(), BLOCK=256)
    return out

def {function}(*arguments):
    answer = reference(*arguments)
    return {result}
"""


def answers(exercise):
    return importlib.import_module(f"tests.exercises.answers.{exercise.stem}")


def each(kind):
    return [
        pytest.param(exercise, answer, id=f"{exercise.stem}-{number}")
        for exercise in EXERCISES
        for number, answer in enumerate(getattr(answers(exercise), kind))
    ]


def on_device(case, device):
    """The same case, with the same strides and alignment, on another device."""

    def moved(x):
        whole = x.new_empty(0).set_(x.untyped_storage()).to(device)
        return whole.as_strided(x.shape, x.stride(), x.storage_offset())

    tensors = {name: moved(tensor) for name, tensor in case.tensors.items()}
    return dataclasses.replace(case, arguments=case.arguments | tensors)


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
def test_a_typical_mistake_gets_its_message(exercise, mistake, tmp_path):
    edits, message = mistake
    assert_told(judged(exercise, edited(exercise, edits), tmp_path), message)


@pytest.mark.interpreter
@pytest.mark.parametrize(("exercise", "edits"), each("ALSO_RIGHT"))
def test_a_right_answer_written_differently_passes(exercise, edits, tmp_path):
    assert_solved(judged(exercise, edited(exercise, edits), tmp_path))


@pytest.mark.interpreter
@pytest.mark.parametrize("result", ["answer", "copied(answer)"])
@every_exercise
def test_computing_with_torch_does_not_pass(exercise, result, tmp_path):
    source = WITH_TORCH.format(
        task=exercise.task_module, function=exercise.function, result=result
    )
    assert_told(
        judged(exercise, source, tmp_path), "kernel's job...answer = reference("
    )


@pytest.mark.gpu
@every_exercise
def test_the_solution_is_right_on_a_gpu(exercise, poisoned_memory):
    for case in task(exercise).cases():
        expected = case.expected(task(exercise).reference)
        results = on_device(case, "cuda").results(solution(exercise))
        values.check_form(exercise.function, results, expected, case)
        for result, right in zip(results, expected, strict=True):
            assert not values.wrong_elements(result.cpu(), right, case), case.label


def launches():
    """Each solution on its largest case."""
    for exercise in EXERCISES:
        case = max(task(exercise).cases(), key=lambda case: case.max_bytes)
        on_device(case, "meta").results(solution(exercise))


@pytest.mark.full
def test_every_solution_compiles_for_every_target():
    code = f"from {__name__} import launches\nlaunches()"
    compiled = compile_launches(code, USUAL_TARGETS)
    assert {(one.module.rpartition(".")[2], one.target) for one in compiled} == {
        (exercise.stem, target) for exercise in EXERCISES for target in USUAL_TARGETS
    }
    assert all(one.shared_bytes <= TARGETS[one.target].shared_limit for one in compiled)


@every_exercise
def test_the_exercise_is_complete(exercise):
    assert answers(exercise).MISTAKES and answers(exercise).ALSO_RIGHT
    assert len(list(task(exercise).cases())) >= 3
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
