"""Mend a kernel that passes its own test and has three bugs."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "tracing"
LEVEL = "practice"


def reference(x: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return x + bias


def cases(draw: Draws) -> Iterator[Case]:
    for m, n in [(32, 32), (32, 48), (32, 40), (20, 32), (3, 5)]:
        x = draw.normal(m, n)
        arguments = {"x": x, "bias": draw.normal(n)}
        yield Case(f"{m} × {n}", arguments, max_bytes=3 * x.nbytes)
