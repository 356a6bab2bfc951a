"""Transpose a matrix, using the whole of every sector that you touch."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "strides"
LEVEL = "challenge"


def reference(x: np.ndarray) -> np.ndarray:
    return x.T.copy()


def cases(draw: Draws) -> Iterator[Case]:
    for m, n in [(32, 48), (40, 24), (19, 45), (1, 70)]:
        x = draw.normal(m, n)
        # Rows that do not start on a sector's edge cannot help wasting some.
        waste = 1 if m % 8 == n % 8 == 0 else 2
        sectors = waste * 2 * -(-x.nbytes // 32)
        yield Case(f"{m} × {n}", {"x": x}, 2 * x.nbytes, sectors, max_lanes=1024)
