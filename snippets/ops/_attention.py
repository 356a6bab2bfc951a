"""`ops.attention`."""

import math
from typing import Any

import torch
from torch import Tensor

from snippets.ops import _attention_routes, checks
from snippets.ops.defining import Saved, operation, operator

LARGEST_HEAD, LONGEST = 256, 2**30


@operation(autocast=True)
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`scaled_dot_product_attention`, for tensors of shape (..., tokens, head size).

    Head sizes go up to 256. With `is_causal`, query i sees keys 0 to i, even where
    there are more keys than queries. The same inputs give the same gradients' bits.

    With `enable_gqa`, the dimension before the tokens is the heads, and those of k and
    v need only divide those of q: neighbouring heads of q then share one.
    """
    checks.tensors(q=q, k=k, v=v)
    checks.same_dtype(q=q, k=k, v=v)
    _check_sizes(q, k, v)
    checks.flag("is_causal", is_causal)
    checks.flag("enable_gqa", enable_gqa)
    if scale is None:
        scale = 1 / math.sqrt(max(q.shape[-1], 1))
    scale = checks.number("scale", scale, "a float or None")
    q, k, v = (_in_groups if enable_gqa else checks.broadcast_batches)(q=q, k=k, v=v)
    out, _ = _operator(_in_4d(q), _in_4d(k), _in_4d(v), is_causal, scale)
    return out if q.dim() == 4 else out.view(*q.shape[:-1], v.shape[-1])


def _check_sizes(q: Tensor, k: Tensor, v: Tensor) -> None:
    for name, x in {"q": q, "k": k, "v": v}.items():
        # To torch.export, a limit on the tokens would be one that its user must state.
        tokens = 0 if x.dim() < 2 or torch.compiler.is_compiling() else x.shape[-2]
        if x.dim() < 2 or x.shape[-1] > LARGEST_HEAD or tokens > LONGEST:
            raise ValueError(
                f"{name} has shape {list(x.shape)}; accepted: (..., tokens, head size) "
                f"with up to 2**30 tokens and a head size up to {LARGEST_HEAD}"
            )
    if k.shape[-1] != q.shape[-1]:
        raise ValueError(f"k has head size {k.shape[-1]}; it must be q's {q.shape[-1]}")
    if v.shape[-2] != k.shape[-2]:
        raise ValueError(f"v has {v.shape[-2]} tokens; it must have k's {k.shape[-2]}")


def _in_groups(q: Tensor, k: Tensor, v: Tensor) -> list[Tensor]:
    """Require heads that divide q's, and broadcast the dimensions before them."""
    given = {"q": q, "k": k, "v": v}
    for name, x in given.items():
        if x.dim() < 3:
            raise ValueError(
                f"{name} has shape {list(x.shape)}; "
                "accepted with enable_gqa: (..., heads, tokens, head size)"
            )
        if q.shape[-3] != 0 and (x.shape[-3] == 0 or q.shape[-3] % x.shape[-3] != 0):
            raise ValueError(
                f"{name} has {x.shape[-3]} heads; they must divide q's {q.shape[-3]}"
            )
    if q.shape[-3] == 0:
        return checks.broadcast_batches(q=q, k=k[..., :0, :, :], v=v[..., :0, :, :])
    first_heads = {name: x.select(-3, 0) for name, x in given.items()}
    batch = checks.broadcast_batches(**first_heads)[0].shape[:-2]
    if k.shape[-3] != v.shape[-3]:  # the kernels want one group size, so copy
        k, v = (x.repeat_interleave(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    shapes = [(x, (*batch, *x.shape[-3:])) for x in (q, k, v)]
    return [x if checks.has_shape(x, shape) else x.expand(shape) for x, shape in shapes]


def _in_4d(x: Tensor) -> Tensor:
    return x.flatten(0, -4) if x.dim() >= 4 else _in_4d(x[None])


def _laid_out_like(x: Tensor, width: int) -> Tensor:
    """Heads stay inside tokens if they are in `x`, so that joining them is free."""
    batches, heads, rows, _ = x.shape
    if 0 < x.stride(1) < x.stride(2):
        return x.new_empty(batches, rows, heads, width).transpose(1, 2)
    return x.new_empty(batches, heads, rows, width)


def _empty_results(
    q: Tensor, k: Tensor, v: Tensor, *_: object
) -> tuple[Tensor, Tensor]:
    return _laid_out_like(q, v.shape[3]), q.new_empty(q.shape[:3], dtype=torch.float32)


def _empty_gradients(*arguments: Any) -> tuple[Tensor, Tensor, Tensor]:
    dq, dk, dv = (_laid_out_like(x, x.shape[3]) for x in arguments[:3])
    return dq, dk, dv


def launch(
    q: Tensor, k: Tensor, v: Tensor, causal: bool, scale: float
) -> tuple[Tensor, Tensor]:
    """The result for 4-D tensors, and log2 of each softmax's denominator."""
    out = _laid_out_like(q, v.shape[3])
    return out, _attention_routes.forward(q, k, v, out, causal, scale)


def launch_backward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    log_total: Tensor,
    d_out: Tensor,
    causal: bool,
    scale: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of q, k and v."""
    gradients = _empty_gradients(q, k, v)
    _attention_routes.backward(
        (q, k, v), gradients, out, d_out, log_total, causal, scale
    )
    return gradients


def _save(
    output: tuple[Tensor, Tensor], q: Tensor, k: Tensor, v: Tensor, *settings: object
) -> Saved:
    return [q, k, v, *output], settings


def _backward(
    d_out: Tensor, q: Tensor, k: Tensor, v: Tensor, out: Tensor, log_total: Tensor,
    causal: bool, scale: float,
) -> tuple[Tensor, ...]:  # fmt: skip
    return _gradient(q, k, v, out, log_total, d_out, causal, scale)


_operator = operator("attention", launch, _empty_results, _save, _backward)
_gradient = operator("attention_backward", launch_backward, _empty_gradients)
