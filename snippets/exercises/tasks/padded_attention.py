"""Attend to each sequence's real keys, and leave its padding unread."""

from collections.abc import Iterator

import numpy as np

from snippets.exercises.case import Case, Draws

LESSON = "attention"
LEVEL = "challenge"


def reference(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    outs = []
    for i, length in enumerate(lengths.tolist()):
        scores = q[i] @ k[i, :length].T / q.shape[2] ** 0.5
        weights = np.exp(scores - scores.max(1, keepdims=True))
        outs.append(weights / weights.sum(1, keepdims=True) @ v[i, :length])
    return np.stack(outs)


def cases(draw: Draws) -> Iterator[Case]:
    for n, D, lengths, padding in [
        (64, 16, [64, 64], 0.0),
        (96, 16, [32, 64], 0.0),
        (150, 32, [141, 1, 37], 0.0),
        (40, 16, [7, 35], np.nan),
    ]:
        q, k, v = (draw.normal(len(lengths), n, D).astype(np.float16) for _ in range(3))
        for i, length in enumerate(lengths):
            k[i, length:] = v[i, length:] = padding
        # Each tile of 32 queries may read its length, and the tiles that have a key.
        key_tiles = sum(len(range(0, length, 32)) for length in lengths)
        sweep = 4 * len(lengths) + key_tiles * (k[0, :32].nbytes + v[0, :32].nbytes)
        budget = 2 * q.nbytes + len(range(0, n, 32)) * sweep
        arguments = {"q": q, "k": k, "v": v, "lengths": np.array(lengths, np.int32)}
        label = f"lengths {lengths} of {n}, padded with {padding:g}"
        yield Case(label, arguments, budget, max_lanes=4096, atol=3e-3)
