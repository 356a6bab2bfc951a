"""Cover a vector of any length with only three programs."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "grid-layout"
LEVEL = "challenge"


def reference(x: np.ndarray, factor: float) -> np.ndarray:
    return x * factor


def cases(draw: Draws) -> Iterator[Case]:
    for n in (1536, 1000, 2049, 100, 1):
        yield Case(
            f"n = {n}", {"x": draw.normal(n), "factor": 2.5}, max_bytes=8 * n,
            max_launches=1, max_programs=3, max_lanes=128,
        )  # fmt: skip
