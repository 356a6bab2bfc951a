"""An addition and the layer norm after it, as one operator."""

import math

import torch
from torch import Tensor

from snippets.kernels.norms import with_add
from snippets.ops import checks
from snippets.ops.defining import Saved, operation, operator


@operation()
def add_layer_norm(
    x: Tensor, update: Tensor, weight: Tensor, bias: Tensor, eps: float
) -> tuple[Tensor, Tensor]:
    """`x + update` and its layer norm, for rows up to 4,096. `update` may broadcast."""
    checks.tensors(x=x, update=update, weight=weight, bias=bias)
    if not checks.has_shape(update, x.shape):
        update = update.expand_as(x)
    return _operator(x, update, weight, bias, eps)[:2]


def _rows(x: Tensor) -> Tensor:
    return x.contiguous().flatten(0, -2)


def _empty_results(x: Tensor, update: Tensor, *_: object) -> tuple[Tensor, ...]:
    total = x.new_empty(x.shape, dtype=torch.result_type(x, update))
    mean = x.new_empty(math.prod(x.shape[:-1]), dtype=torch.float32)
    return total, torch.empty_like(total), mean, torch.empty_like(mean)


def launch(
    x: Tensor, update: Tensor, weight: Tensor, bias: Tensor, eps: float
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The sum, its norm, and each row's mean and rstd."""
    total, out, mean, rstd = with_add.add_norm(
        _rows(x), _rows(update), weight.contiguous(), bias.contiguous(), eps
    )
    return total.view(x.shape), out.view(x.shape), mean, rstd


def launch_backward(
    total: Tensor, weight: Tensor, mean: Tensor, rstd: Tensor,
    d_total: Tensor | None, d_out: Tensor,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """The gradient that x and update share, and those of weight and bias end to end."""
    dx, both = with_add.add_norm_backward(
        None if d_total is None else _rows(d_total), _rows(d_out),
        _rows(total), weight.contiguous(), mean, rstd,
    )  # fmt: skip
    return dx.view(total.shape), both


def _save(
    output: tuple[Tensor, ...], x: Tensor, update: Tensor, weight: Tensor, *_: object
) -> Saved:
    total, _out, mean, rstd = output
    return [total, weight, mean, rstd], []


def _backward(
    d_total: Tensor | None, d_out: Tensor | None,
    total: Tensor, weight: Tensor, mean: Tensor, rstd: Tensor,
) -> tuple[Tensor | None, ...]:  # fmt: skip
    if d_out is None:
        return d_total, d_total
    dx, both = _gradient(total, weight, mean, rstd, d_total, d_out)
    return dx, dx, *both.chunk(2)


def _empty_gradients(total: Tensor, weight: Tensor, *_: object) -> tuple[Tensor, ...]:
    return total.new_empty(total.shape), weight.new_empty(2 * total.shape[-1])


_operator = operator(
    "add_norm", launch, _empty_results, _save, _backward, differentiable=2
)
_gradient = operator("add_norm_backward", launch_backward, _empty_gradients)
