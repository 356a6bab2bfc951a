"""Send each pass of attention to the kernel that is fastest for its shapes and card."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from snippets import runtime
from snippets.kernels.attention.backward import attention_backward
from snippets.kernels.attention.forward import attention_forward
from snippets.kernels.kv_cache.split import attend_split
from snippets.kernels.matmul.describing import describable
from snippets.ops import _attention_plans, _cards, _gluon

FEW_QUERIES = 16

# --8<-- [start:rule]
# The fewest tokens from which Gluon is the faster, by head size and causal mask.
GLUON_FORWARD = {
    (64, False): 2048,
    (64, True): 4096,
    (128, False): 512,
    (128, True): 1024,
}
GLUON_BACKWARD = {(64, True): 4096, (128, False): 512, (128, True): 512}
# Scores times head size. With less, its large tiles would leave many SMs idle.
LEAST_WORK = 2**32


def suits_gluon(
    shortest: dict[tuple[int, bool], int], causal: bool, scale: float, *tensors: Tensor
) -> bool:
    """Whether it accepts and repays q, k, v and the others that a pass touches."""
    q, k, v = tensors[:3]
    return (
        q.element_size() == 2
        and q.shape[3] == v.shape[3]
        and min(q.shape[2], k.shape[2]) >= shortest.get((q.shape[3], causal), math.inf)
        and q.numel() * k.shape[2] >= LEAST_WORK
        and q.shape[:3].numel() <= 2**30
        and 0 < scale < math.inf
        and all(map(describable, tensors))
    )
    # --8<-- [end:rule]


def forward(
    q: Tensor, k: Tensor, v: Tensor, out: Tensor, causal: bool, scale: float
) -> Tensor:
    """Write attention to `out`. Returns log2 of each softmax's denominator."""
    _cards.prepare(q)
    arguments = q, k, v, out, causal, scale
    # A few causal queries see only as few keys, and so have nothing to split.
    if q.shape[2] <= FEW_QUERIES and not causal and q.numel() and out.numel():
        return _split(q, k, v, out, scale)
    if suits_gluon(GLUON_FORWARD, causal, scale, q, k, v, out):
        log_total = _gluon.attempt(_forward_in_gluon, *arguments)
        if log_total is not None:
            return log_total
    return attention_forward(*arguments, _attention_plans.choose(causal, q, k, v)[0])


def backward(
    inputs: Sequence[Tensor], gradients: Sequence[Tensor], out: Tensor, d_out: Tensor,
    log_total: Tensor, causal: bool, scale: float,
) -> None:  # fmt: skip
    """Write the gradients of q, k and v, whichever kernel made `log_total`."""
    _cards.prepare(out)
    arguments = inputs, gradients, out, d_out, log_total, causal, scale
    suits = suits_gluon(GLUON_BACKWARD, causal, scale, *inputs, *gradients, out, d_out)
    if not (suits and _gluon.attempt(_backward_in_gluon, *arguments)):
        plans = _attention_plans.choose(causal, *inputs, d_out)[1:]
        attention_backward(*arguments, plans)


def gluon_trouble() -> str | None:
    """Try both passes in Gluon on a few rows, and say why if they cannot be built."""
    q, k, v, out, *gradients = torch.ones(7, 1, 1, 64, 64).half().to(runtime.DEVICE)
    log_total = _gluon.attempt(_forward_in_gluon, q, k, v, out, False, 1.0)
    saved = out, out, log_total, False, 1.0
    _gluon.attempt(_backward_in_gluon, (q, k, v), gradients, *saved)
    return _gluon.trouble


def _split(q: Tensor, k: Tensor, v: Tensor, out: Tensor, scale: float) -> Tensor:
    log_total = q.new_empty(q.shape[:3], dtype=torch.float32)
    plan = _attention_plans.for_few_queries(q, v)
    attend_split(q, k, v, scale, plan, None, out, log_total)
    return log_total


def _forward_in_gluon(*arguments: Any) -> Tensor:
    from snippets.kernels.gluon_attention.overlapped import attention_overlapped

    return attention_overlapped(*arguments)


def _backward_in_gluon(*arguments: Any) -> bool:
    from snippets.kernels.gluon_attention.backward import attention_gradients

    attention_gradients(*arguments)
    return True
