"""Causal attention on q, k and v in one tensor, whose gradient is one tensor too."""

from typing import Any

import torch
from torch import Tensor

from snippets.kernels.attention.backward import attention_backward
from snippets.ops import _attention, _attention_plans, checks
from snippets.ops._autocast import lowered
from snippets.ops.launching import on_own_device, widened


# --8<-- [start:split]
def split(qkv: Tensor) -> list[Tensor]:
    """(batch, token, 3, head, size) as three views of (batch, head, token, size)."""
    return [part.transpose(1, 2) for part in qkv.unbind(2)]
    # --8<-- [end:split]


def packed_attention(qkv: Tensor) -> Tensor:
    """`ops.attention(*split(qkv), is_causal=True)`."""
    checks.tensor("qkv", qkv)
    largest = _attention.LARGEST_HEAD
    if qkv.dim() != 5 or qkv.shape[2] != 3 or not 0 < qkv.shape[4] <= largest:
        raise ValueError(
            f"qkv must have shape (batch, token, 3, head, size up to {largest}), "
            f"not {list(qkv.shape)}"
        )
    return _operator(lowered(qkv), qkv.shape[4] ** -0.5)[0]


def launch(qkv: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    q, k, v = split(qkv)
    return _attention.launch(q, k, v, True, scale)


@on_own_device
def launch_backward(
    qkv: Tensor, out: Tensor, log_total: Tensor, d_out: Tensor, scale: float
) -> Tensor:
    dtype = qkv.dtype
    qkv, out, d_out = map(widened, (qkv, out, d_out))
    plans = _attention_plans.choose(True, *split(qkv), d_out)[1:]
    # --8<-- [start:backward]
    d_qkv = qkv.new_empty(qkv.shape)
    attention_backward(
        split(qkv), split(d_qkv), out, d_out, log_total, True, scale, plans
    )
    # --8<-- [end:backward]
    return d_qkv.to(dtype)


def _save(ctx: Any, inputs: tuple[Tensor, float], output: tuple[Tensor, ...]) -> None:
    qkv, ctx.scale = inputs
    ctx.mark_non_differentiable(output[1])
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(qkv, *output)


def _backward(ctx: Any, d_out: Tensor | None, _: None) -> tuple[Tensor | None, None]:
    if d_out is None:
        return None, None
    return _backward_operator(*ctx.saved_tensors, d_out, ctx.scale), None


_operator = torch.library.custom_op(
    "triton_measured::packed_attention", launch, mutates_args=()
)
_operator.register_fake(lambda qkv, scale: _attention._empty_results(*split(qkv)))
_operator.register_autograd(_backward, setup_context=_save)

_backward_operator = torch.library.custom_op(
    "triton_measured::packed_attention_backward", launch_backward, mutates_args=()
)
_backward_operator.register_fake(lambda qkv, *_: qkv.new_empty(qkv.shape))
