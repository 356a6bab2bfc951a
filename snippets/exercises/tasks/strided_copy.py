"""Copy any view of a matrix into a contiguous one."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "strides"
LEVEL = "warm-up"


def reference(x: np.ndarray) -> np.ndarray:
    return x.copy()


def cases(draw: Draws) -> Iterator[Case]:
    views = {
        "contiguous, 32 × 64": draw.normal(32, 64),
        "contiguous, 19 × 45": draw.normal(19, 45),
        "x[:, :37]": draw.normal(20, 50)[:, :37],
        "x[1::2, ::3]": draw.normal(41, 100)[1::2, ::3],
        "x.T": draw.normal(35, 18).T,
        "a row, expanded": np.broadcast_to(draw.normal(40), (17, 40)),
    }
    for label, x in views.items():
        yield Case(label, {"x": x}, max_bytes=8 * x.size)
