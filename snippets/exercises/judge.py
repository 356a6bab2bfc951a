"""Judge a file in this process, which must be on Triton's CPU interpreter."""

from pathlib import Path

from snippets.exercises.catalog import Exercise
from snippets.exercises.checker import check_here
from snippets.exercises.verdict import Verdict


def judge(exercise: Exercise, path: Path, seconds: float) -> Verdict:
    """Run the cases in order up to the first problem, for `seconds` of CPU in all."""
    return check_here(exercise.name, path, seconds)
