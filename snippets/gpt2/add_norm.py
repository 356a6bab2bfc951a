"""An addition and the layer norm after it, as one operator."""

from typing import Any

import torch
from torch import Tensor, nn

from snippets.kernels.norms import with_add
from snippets.ops import checks
from snippets.ops.launching import on_own_device, widened


def add_norm(x: Tensor, update: Tensor, norm: nn.LayerNorm) -> tuple[Tensor, Tensor]:
    """`x + update` and `norm` of it, for rows up to 4,096. `update` may broadcast."""
    checks.tensors(x=x, update=update, weight=norm.weight, bias=norm.bias)
    rows = [part.flatten(0, -2) for part in (x, update.expand_as(x))]
    total, out, _, _ = _operator(*rows, norm.weight, norm.bias, norm.eps)
    return total.view_as(x), out.view_as(x)


def _dense(x: Tensor) -> Tensor:
    return widened(x).contiguous()


def _empty_results(x: Tensor, update: Tensor, *_: object) -> tuple[Tensor, ...]:
    total = x.new_empty(x.shape, dtype=torch.result_type(x, update))
    mean = x.new_empty(x.shape[0], dtype=torch.float32)
    return total, torch.empty_like(total), mean, torch.empty_like(mean)


@on_own_device
def launch(
    x: Tensor, update: Tensor, weight: Tensor, bias: Tensor, eps: float
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    dtype = torch.result_type(x, update)
    x, update, weight, bias = map(_dense, (x, update, weight, bias))
    total, out, mean, rstd = with_add.add_norm(x, update, weight, bias, eps)
    return total.to(dtype), out.to(dtype), mean, rstd


@on_own_device
def launch_backward(
    total: Tensor, weight: Tensor, mean: Tensor, rstd: Tensor,
    d_total: Tensor | None, d_out: Tensor,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    dx, both = with_add.add_norm_backward(
        None if d_total is None else _dense(d_total), _dense(d_out),
        widened(total), _dense(weight), mean, rstd,
    )  # fmt: skip
    return dx.to(total.dtype), both.to(weight.dtype)


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    total, _, mean, rstd = output
    ctx.mark_non_differentiable(mean, rstd)
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(total, inputs[2], mean, rstd)


def _backward(
    ctx: Any, d_total: Tensor | None, d_out: Tensor | None, *_: None
) -> tuple[Tensor | None, ...]:
    if d_out is None:
        return d_total, d_total, None, None, None
    dx, both = _backward_operator(*ctx.saved_tensors, d_total, d_out)
    return dx, dx, *both.chunk(2), None


_operator = torch.library.custom_op(
    "triton_measured::add_norm", launch, mutates_args=()
)
_operator.register_fake(_empty_results)
_operator.register_autograd(_backward, setup_context=_save)

_backward_operator = torch.library.custom_op(
    "triton_measured::add_norm_backward", launch_backward, mutates_args=()
)
_backward_operator.register_fake(
    lambda x, weight, *_: (x.new_empty(x.shape), weight.new_empty(2 * x.shape[1]))
)
