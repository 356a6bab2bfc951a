"""Score each row's chosen token in one pass over the logits."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "cross-entropy"
LEVEL = "challenge"


def reference(logits: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    return logits[np.arange(len(logits)), tokens] - np.logaddexp.reduce(logits, 1)


def cases(draw: Draws) -> Iterator[Case]:
    rising = draw.normal(2, 700) + np.linspace(-300, 300, 700, dtype=np.float32)
    matrices = {
        "3 × 128": draw.normal(3, 128),
        "4 × 1001": draw.normal(4, 1001),
        "2 × 5, all very negative": draw.normal(2, 5) - 200,
        "2 × 700, rising along the row": rising,
    }
    for label, logits in matrices.items():
        tokens = draw.integers(0, logits.shape[1], len(logits))
        # A row also costs its token, that token's logit, and its result.
        budget = logits.nbytes + 16 * len(logits)
        arguments = {"logits": logits, "tokens": tokens}
        yield Case(label, arguments, budget, max_lanes=128, atol=1e-4)
