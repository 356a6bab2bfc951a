"""Measure from every point of one set to every point of another, with `tl.dot`."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "tiled-matmul"
LEVEL = "practice"


def reference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.square(a[:, None] - b[None, :]).sum(2).astype(np.float32)


def cases(draw: Draws) -> Iterator[Case]:
    for M, N, K, spread in [
        (64, 64, 64, 1),
        (70, 45, 32, 1),
        (33, 50, 150, 1),
        (1, 3, 2, 1),
        (20, 20, 24, 300),
    ]:
        a, b = ((spread * draw.normal(n, K)).astype(np.float16) for n in (M, N))
        down, across = -(-len(a) // 32), -(-len(b) // 32)
        budget = across * a.nbytes + down * b.nbytes + 4 * M * N
        label = f"{M} and {N} points, K = {K}, near ±{spread}"
        yield Case(label, {"a": a, "b": b}, budget, max_lanes=4096, rtol=1e-3)
