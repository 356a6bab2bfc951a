"""Choose a grid for a batch of matrices, each with its own factor."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "grid-layout"
LEVEL = "practice"


def reference(x: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return x * factors[:, None, None]


def cases(draw: Draws) -> Iterator[Case]:
    for shape in [(2, 4, 64), (3, 5, 70), (1, 1, 1), (5, 2, 130)]:
        x = draw.normal(*shape)
        arguments = {"x": x, "factors": draw.normal(shape[0])}
        budget = 2 * x.nbytes + 4 * shape[0] * shape[1] * -(-shape[2] // 16)
        label = " × ".join(map(str, shape))
        yield Case(label, arguments, budget, max_launches=1, max_lanes=64)
