"""Do two matmuls and the gate between them in one launch."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "fast-matmul"
LEVEL = "practice"


def reference(x: np.ndarray, w1: np.ndarray, w2: np.ndarray) -> np.ndarray:
    gate = x @ w1
    return gate / (1 + np.exp(-gate)) * (x @ w2)


def cases(draw: Draws) -> Iterator[Case]:
    # The first result is a single tile, so no larger tile can pay for a second load.
    for M, K, N in [(32, 96, 32), (64, 32, 96), (45, 150, 70), (1, 5, 3)]:
        x = draw.normal(M, K).astype(np.float16)
        w1, w2 = ((draw.normal(K, N) / K**0.5).astype(np.float16) for _ in range(2))
        down, across = -(-M // 32), -(-N // 32)
        budget = across * x.nbytes + down * (w1.nbytes + w2.nbytes) + 2 * M * N
        label, arguments = (
            f"x {M} × {K}, weights {K} × {N}",
            {"x": x, "w1": w1, "w2": w2},
        )
        yield Case(label, arguments, budget, max_launches=1, atol=2e-3)
