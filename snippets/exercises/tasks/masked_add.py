"""Add two vectors whose length is not a multiple of the block size."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "basics"
LEVEL = "warm-up"


def reference(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x + y


def cases(draw: Draws) -> Iterator[Case]:
    for n in (1024, 100, 2049, 1, 0):
        arguments = {"x": draw.normal(n), "y": draw.normal(n)}
        yield Case(f"n = {n}", arguments, max_bytes=12 * n)
