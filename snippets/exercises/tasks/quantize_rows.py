"""Turn each row into 8-bit integers and one scale, with one read."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "precision"
LEVEL = "practice"


def reference(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    largest = np.abs(x).max(1)
    scales = np.where(largest > 0, largest / 127, 1)
    return (x / scales[:, None]).round().astype(np.int8), scales


def rows(draw: Draws, n: int, peaks: list[float]) -> np.ndarray:
    """A row for each peak, its value furthest from zero. None is near a tie."""
    shape = len(peaks), n
    steps = draw.integers(-126, 127, *shape) + 0.8 * (draw.uniform(*shape) - 0.5)
    steps[range(len(peaks)), draw.integers(0, n, len(peaks))] = 127
    return (steps / 127 * np.array(peaks)[:, None]).astype(np.float32)


def cases(draw: Draws) -> Iterator[Case]:
    matrices = {
        "3 × 64": rows(draw, 64, [1.0, 2.5, 4.0]),
        "4 × 100, with negative peaks": rows(draw, 100, [3.0, -3.0, -0.5, 7.0]),
        "1 × 1": rows(draw, 1, [-2.0]),
        "3 × 20, from tiny to huge": rows(draw, 20, [1e-9, 1.0, 1e9]),
        "3 × 20, with a row of zeros": rows(draw, 20, [1.0, 0.0, 2.0]),
    }
    for label, x in matrices.items():
        budget = x.nbytes + x.size + 4 * len(x)
        yield Case(label, {"x": x}, budget, atol=0)
