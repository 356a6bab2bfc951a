"""An ordinary training loop, in mixed precision."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from snippets.gpt2.backends import FUSED, Kernels
from snippets.gpt2.model import GPT2


# --8<-- [start:train]
def train(
    model: GPT2, batches: Iterable[tuple[Tensor, Tensor]], use: Kernels = FUSED
) -> Iterator[Tensor]:
    """Take a step on each batch of tokens and targets, and yield its loss."""
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True)
    for tokens, targets in batches:
        optimizer.zero_grad()
        with torch.autocast(tokens.device.type, torch.bfloat16):
            loss = model.loss(tokens, targets, use)
        loss.backward()
        optimizer.step()
        yield loss.detach()
        # --8<-- [end:train]
