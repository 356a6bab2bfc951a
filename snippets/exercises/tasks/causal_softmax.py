"""Softmax in which no row sees past the diagonal, or reads past it."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "softmax"
LEVEL = "practice"


def reference(scores: np.ndarray) -> np.ndarray:
    seen = np.where(np.tri(len(scores), dtype=bool), scores, -np.inf)
    weights = np.exp(seen - seen.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def cases(draw: Draws) -> Iterator[Case]:
    for n, centre in [(16, 0), (21, 0), (1, 0), (9, 1000), (9, -1000)]:
        budget = 4 * (n * (n + 1) // 2 + n * n)
        scores = draw.normal(n, n) + centre
        yield Case(f"{n} × {n}, scores near {centre}", {"scores": scores}, budget)
