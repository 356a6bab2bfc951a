"""Judge edited solutions in this process, and compare what the learner is told."""

import importlib
import re

from snippets.exercises import catalog, checker
from snippets.exercises.case import task

EXERCISES = catalog.exercises()


def solution(exercise):
    module = importlib.import_module(f"snippets.exercises.solutions.{exercise.stem}")
    return getattr(module, exercise.function)


def edited(exercise, edits):
    source = exercise.solution.read_text("utf-8")
    for old, new in edits.items():
        assert old in source, f"{exercise.solution.name} has no {old!r} to replace"
        source = source.replace(old, new)
    return source


def judged(exercise, source, folder):
    path = folder / "answer.py"
    path.write_bytes(source.encode())
    return checker.check_here(exercise.name, path)


def assert_solved(report):
    assert report.problem is None, str(report)
    assert len(report.passed) == len(task(report.exercise).cases)


def assert_told(report, message):
    """`...` in `message` stands for any text."""
    assert report.problem, f"it passed:\n{report}"
    pattern = ".*".join(map(re.escape, message.split("...")))
    assert re.search(pattern, " ".join(str(report).split())), str(report)
