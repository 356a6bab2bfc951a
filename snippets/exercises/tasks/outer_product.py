"""Multiply every element of one vector by every element of another."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "strides"
LEVEL = "practice"


def reference(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.outer(x, y)


def cases(draw: Draws) -> Iterator[Case]:
    for m, n in [(32, 64), (19, 45), (1, 70), (50, 1)]:
        # Each tile of 16 × 16 may read its own piece of both vectors.
        reads = m * -(-n // 16) + n * -(-m // 16)
        arguments = {"x": draw.normal(m), "y": draw.normal(n)}
        yield Case(f"{m} × {n}", arguments, max_bytes=4 * (m * n + reads))
