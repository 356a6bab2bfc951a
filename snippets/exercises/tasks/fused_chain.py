"""Do the whole of an AdamW step for the weights in one kernel."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "fusion"
LEVEL = "practice"


def reference(
    weight: np.ndarray, m: np.ndarray, v: np.ndarray, lr: float, decay: float
) -> np.ndarray:
    return weight - lr * (m / (np.sqrt(v) + 1e-8) + decay * weight)


def cases(draw: Draws) -> Iterator[Case]:
    for n in (1024, 100, 2049, 1):
        tensors = {"weight": draw.normal(n), "m": draw.normal(n), "v": draw.uniform(n)}
        arguments = {**tensors, "lr": 0.1, "decay": 0.25}
        yield Case(f"n = {n}", arguments, max_bytes=16 * n)
