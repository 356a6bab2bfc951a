"""Fuse the residual addition into the norm that follows it."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "norms"
LEVEL = "practice"


def reference(
    x: np.ndarray, residual: np.ndarray, weight: np.ndarray, eps: float
) -> tuple[np.ndarray, np.ndarray]:
    total = x + residual
    return total, total / np.sqrt((total**2).mean(1, keepdims=True) + eps) * weight


def cases(draw: Draws) -> Iterator[Case]:
    for m, n, scale in [(4, 64, 1), (5, 100, 1), (3, 48, 0.001), (1, 1, 1)]:
        x, residual = (scale * draw.normal(m, n) for _ in range(2))
        tensors = {"x": x, "residual": residual, "weight": draw.normal(n)}
        label = f"{m} × {n}, values near ±{scale}"
        yield Case(label, {**tensors, "eps": 1e-5}, max_bytes=5 * x.nbytes)
