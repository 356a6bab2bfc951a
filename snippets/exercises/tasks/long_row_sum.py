"""Sum rows that are longer than any block, without losing the small terms."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "reductions"
LEVEL = "practice"


def reference(x: np.ndarray) -> np.ndarray:
    return x.sum(1).astype(np.float32)


def cases(draw: Draws) -> Iterator[Case]:
    matrices = {
        "3 × 512": draw.normal(3, 512),
        "2 × 1000": draw.normal(2, 1000),
        "4 × 5": draw.normal(4, 5),
        "2 × 5000, float16": (100 * draw.uniform(2, 5000)).astype(np.float16),
    }
    for label, x in matrices.items():
        # Enough to spare for one partial sum a block, written and read again.
        budget = x.nbytes + len(x) * (4 + 8 * -(-x.shape[1] // 64))
        yield Case(label, {"x": x}, budget, max_lanes=128, atol=1e-4)
