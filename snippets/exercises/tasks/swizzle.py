"""Reorder the columns of each tile as the compiler does in shared memory."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "amd"
LEVEL = "warm-up"


def reference(x: np.ndarray, tile: int) -> np.ndarray:
    rows, cols = np.arange(len(x))[:, None], np.arange(x.shape[1])
    return x[rows, cols ^ (rows % tile)]


def cases(draw: Draws) -> Iterator[Case]:
    for m, n, tile in [(8, 8, 8), (8, 24, 8), (64, 96, 32), (21, 48, 16), (1, 4, 4)]:
        x = draw.normal(m, n)
        yield Case(f"{m} × {n}, tiles of {tile}", {"x": x, "tile": tile}, 2 * x.nbytes)
