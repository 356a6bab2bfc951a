"""Fuse the gated activation of Llama's feed-forward layer, in float16."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "activations"
LEVEL = "practice"


def reference(x: np.ndarray) -> np.ndarray:
    gate, up = np.split(x, 2, axis=1)
    return gate / (1 + np.exp(-gate)) * up


def cases(draw: Draws) -> Iterator[Case]:
    for m, n, scale in [(4, 128, 1), (3, 300, 1), (1, 1, 1), (5, 70, 12)]:
        x = (scale * draw.normal(m, 2 * n)).astype(np.float16)
        label = f"{m} × {2 * n}, values near ±{scale}"
        yield Case(label, {"x": x}, max_bytes=6 * m * n, atol=1e-7)
