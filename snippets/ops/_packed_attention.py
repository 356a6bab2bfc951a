"""Causal attention on q, k and v in one tensor, whose gradient is one tensor too."""

from torch import Tensor

from snippets.ops import _attention, checks
from snippets.ops._attention_routes import backward
from snippets.ops.defining import Saved, operation, operator


# --8<-- [start:split]
def split(qkv: Tensor) -> list[Tensor]:
    """(batch, token, 3, head, size) as three views of (batch, head, token, size)."""
    return [part.transpose(1, 2) for part in qkv.unbind(2)]
    # --8<-- [end:split]


@operation(autocast=True)
def packed_attention(qkv: Tensor) -> Tensor:
    """`ops.attention(*split(qkv), is_causal=True)`."""
    checks.tensor("qkv", qkv)
    largest = _attention.LARGEST_HEAD
    if qkv.dim() != 5 or qkv.shape[2] != 3 or not 0 < qkv.shape[4] <= largest:
        raise ValueError(
            f"qkv must have shape (batch, token, 3, head, size up to {largest}), "
            f"not {list(qkv.shape)}"
        )
    return _operator(qkv, qkv.shape[4] ** -0.5)[0]


def launch(qkv: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    q, k, v = split(qkv)
    return _attention.launch(q, k, v, True, scale)


def launch_backward(
    qkv: Tensor, out: Tensor, log_total: Tensor, d_out: Tensor, scale: float
) -> Tensor:
    # --8<-- [start:backward]
    d_qkv = qkv.new_empty(qkv.shape)
    backward(split(qkv), split(d_qkv), out, d_out, log_total, True, scale)
    # --8<-- [end:backward]
    return d_qkv


def _save(output: tuple[Tensor, Tensor], qkv: Tensor, scale: float) -> Saved:
    return [qkv, *output], [scale]


def _backward(
    d_out: Tensor, qkv: Tensor, out: Tensor, log_total: Tensor, scale: float
) -> tuple[Tensor]:
    return (_gradient(qkv, out, log_total, d_out, scale),)


def _empty_results(qkv: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    return _attention._empty_results(*split(qkv))


_operator = operator("packed_attention", launch, _empty_results, _save, _backward)
_gradient = operator(
    "packed_attention_backward", launch_backward, lambda x, *_: x.new_empty(x.shape)
)
