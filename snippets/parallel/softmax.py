"""A softmax over a vocabulary of which each rank holds some of the words."""

from typing import Any

import torch
import torch.distributed as dist
from torch.autograd.function import once_differentiable

from snippets.kernels.split_softmax import backward, forward
from snippets.ops import checks
from snippets.ops.launching import on_own_device
from snippets.parallel.sums import total

measure, normalise = on_own_device(forward.measure), on_own_device(forward.normalise)
shard_dots = on_own_device(backward.shard_dots)
shard_dx = on_own_device(backward.shard_dx)


def shard_words(n_words: int, rank: int, ranks: int) -> slice:
    """One rank's columns. Shards differ in width by one at most."""
    if n_words < ranks:
        raise ValueError(f"{ranks} ranks need at least {ranks} words, not {n_words}")
    return slice(rank * n_words // ranks, (rank + 1) * n_words // ranks)


# --8<-- [start:function]
class SplitSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        pairs = x.new_empty(dist.get_world_size(), len(x), 2, dtype=torch.float32)
        dist.all_gather(list(pairs), measure(x))
        y = normalise(x, pairs)
        ctx.save_for_backward(y)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        (y,), dy = ctx.saved_tensors, dy.contiguous()
        return shard_dx(y, dy, total(shard_dots(y, dy)))
        # --8<-- [end:function]


def parallel_softmax(logits: torch.Tensor) -> torch.Tensor:
    """This rank's columns of the softmax over the last dimension of all the shards.

    Every rank passes the same rows, and at least one column of them.
    """
    checks.tensor("logits", logits)
    if logits.dim() == 0 or logits.numel() == 0:
        raise ValueError(
            f"logits has shape {list(logits.shape)}: it needs a row and a column"
        )
    rows = logits.reshape(-1, logits.shape[-1]).contiguous()
    return on_own_device(SplitSoftmax.apply)(rows).view(logits.shape)
