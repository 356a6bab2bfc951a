"""`ops.linear`."""

from typing import Any

import torch

from snippets import runtime
from snippets.kernels.activations import functions, gradients
from snippets.kernels.matmul.bias_gradient import gradient_and_sums
from snippets.kernels.matmul.epilogues import lean_gelu_tanh
from snippets.ops import _matmul_plans, _sum, _sum_plans, checks
from snippets.ops._matmul import product
from snippets.ops.defining import operation, operator

EPILOGUES = {
    None: None,
    "relu": functions.relu,
    "gelu": functions.gelu,
    "gelu_tanh": lean_gelu_tanh,
    "silu": functions.silu,
}
GRADIENTS = {
    "relu": gradients.relu_gradient,
    "gelu": gradients.gelu_gradient,
    "gelu_tanh": gradients.gelu_tanh_gradient,
    "silu": gradients.silu_gradient,
}


@operation(autocast=True)
def linear(
    x: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None = None,
    activation: str | None = None,
) -> torch.Tensor:
    """`activation(x @ weight.T + bias)` in one kernel, rounded once.

    `activation` is None, "relu", "gelu", "gelu_tanh" or "silu".
    """
    given = {"x": x, "weight": weight} | ({} if bias is None else {"bias": bias})
    checks.tensors(**given)
    checks.one_of("activation", activation, list(EPILOGUES))
    checks.same_dtype(x=x, weight=weight, bias=bias)
    if x.dim() == 0 or weight.dim() not in (1, 2) or weight.shape[-1] != x.shape[-1]:
        raise ValueError(
            f"weight has shape {list(weight.shape)} and x {list(x.shape)}: "
            "weight must be (out features, in features), and x end with in features"
        )
    if weight.dim() == 1:
        return linear(x, weight[None], bias, activation).squeeze(-1)
    features = weight.shape[0]
    if bias is not None and not checks.has_shape(bias, (features,)):
        if bias.dim() > 1 or bias.numel() != 1:
            raise ValueError(
                f"bias must have shape [{features}], not {list(bias.shape)}"
            )
        bias = bias.expand(features)
    training = torch.is_grad_enabled() and any(t.requires_grad for t in given.values())
    # ReLU's output says as much about its slope as its input does.
    keep_input = training and activation not in (None, "relu")
    rows = x[None] if x.dim() == 1 else x.flatten(0, -2)
    out, _ = _operator(rows, weight, bias, activation, keep_input)
    return out if x.dim() == 2 else out.view(*x.shape[:-1], features)


def _empty_results(
    x: torch.Tensor, weight: torch.Tensor, bias: object, activation: object, keep: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    rows, cols = x.shape[0], weight.shape[0]
    return x.new_empty(rows, cols), x.new_empty(rows if keep else 0, cols)


def launch(
    x: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
    activation: str | None,
    keep: bool,
) -> tuple[torch.Tensor, torch.Tensor]:
    """The result for a matrix `x`, and if it is to be kept, the activation's input."""
    out, before = _empty_results(x, weight, bias, activation, keep)
    if out.numel():
        _matmul_plans.multiply(
            x[None],
            weight[None].mT,
            out[None],
            bias=bias,
            activation=EPILOGUES[activation],
            before=before[None] if keep else None,
        )
    return out, before


def launch_gradient(
    kept: torch.Tensor, grad: torch.Tensor, activation: str
) -> tuple[torch.Tensor, torch.Tensor]:
    """The gradients of the activation's input and of the bias."""
    tile = (128, 256) if runtime.INTERPRETED else (8, 128)
    out, sums = gradient_and_sums(grad, kept.contiguous(), GRADIENTS[activation], *tile)
    d_bias = out.new_empty(out.shape[1])
    if d_bias.numel():
        _sum_plans.reduce(sums.T, d_bias)
    return out, d_bias


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[torch.Tensor, ...]) -> None:
    (x, weight, _, ctx.activation, _), (out, before) = inputs, output
    ctx.save_for_backward(
        x if weight.requires_grad else None,
        weight if x.requires_grad else None,
        {None: None, "relu": out}.get(ctx.activation, before),
    )


def _backward(ctx: Any, grad: torch.Tensor | None, _: object) -> tuple[Any, ...]:
    x, weight, kept = ctx.saved_tensors
    if grad is None:
        return ()
    d_bias: torch.Tensor | None
    if ctx.activation is not None:
        grad, d_bias = _gradient(kept, grad, ctx.activation)
    else:
        d_bias = _sum.sum(grad, 0) if ctx.needs_input_grad[2] else None
    dx = None if weight is None else product(grad, weight)
    d_weight = None if x is None else product(grad.T, x)
    return dx, d_weight, d_bias if ctx.needs_input_grad[2] else None


def _empty_gradients(kept: torch.Tensor, *_: object) -> tuple[torch.Tensor, ...]:
    return kept.new_empty(kept.shape), kept.new_empty(kept.shape[1])


# `before` stays in the graph, so that a second derivative is refused, and not wrong.
_operator = operator(
    "linear", launch, _empty_results, _save, _backward, differentiable=2
)
_gradient = operator("linear_gradient", launch_gradient, _empty_gradients)
