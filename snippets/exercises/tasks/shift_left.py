"""Move every element a few places, and pad the end."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "basics"
LEVEL = "practice"


def reference(x: np.ndarray, by: int, pad: float) -> np.ndarray:
    return np.concatenate([x[by:], np.full(min(by, len(x)), pad)])


def cases(draw: Draws) -> Iterator[Case]:
    for n, by in [(512, 3), (100, 1), (700, 300), (33, 0), (5, 9)]:
        arguments = {"x": draw.normal(n), "by": by, "pad": -1.5}
        yield Case(f"n = {n}, by = {by}", arguments, 4 * (n + max(n - by, 0)))
