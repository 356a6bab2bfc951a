"""Do the whole of an AdamW step for the weights in one kernel."""

from collections.abc import Iterator

import torch

from snippets.exercises.case import Case

LESSON = "fusion"
LEVEL = "practice"


def reference(
    weight: torch.Tensor, m: torch.Tensor, v: torch.Tensor, lr: float, decay: float
) -> torch.Tensor:
    return weight - lr * (m / (v.sqrt() + 1e-8) + decay * weight)


def cases() -> Iterator[Case]:
    for n in (1024, 100, 2049, 1):
        tensors = {"weight": torch.randn(n), "m": torch.randn(n), "v": torch.rand(n)}
        arguments = {**tensors, "lr": 0.1, "decay": 0.25}
        yield Case(f"n = {n}", arguments, max_bytes=16 * n)
