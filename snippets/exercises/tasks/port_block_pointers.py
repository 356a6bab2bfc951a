"""Move a kernel from block pointers, which Triton 3.9 refuses, to descriptors."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "descriptors"
LEVEL = "practice"


def reference(x: np.ndarray) -> np.ndarray:
    return x - np.pad(x[1:], [(0, 1), (0, 0)])


def cases(draw: Draws) -> Iterator[Case]:
    # Every row starts on a 16-byte boundary, as a descriptor needs.
    matrices = {
        "32 × 32": draw.normal(32, 32),
        "21 × 44": draw.normal(21, 44),
        "1 × 4": draw.normal(1, 4),
        "19 × 20, cut from a larger matrix": draw.normal(24, 40)[2:21, 8:28],
    }
    for label, x in matrices.items():
        yield Case(label, {"x": x}, max_bytes=3 * x.nbytes)
