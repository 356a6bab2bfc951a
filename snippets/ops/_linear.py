"""`ops.linear`."""

import math

import torch

from snippets import runtime
from snippets.kernels.activations import functions, gradients
from snippets.kernels.matmul.bias_gradient import gradient_and_sums
from snippets.kernels.matmul.epilogues import lean_gelu_tanh
from snippets.ops import _matmul_plans, _sum, _sum_plans, checks
from snippets.ops._matmul import product
from snippets.ops.defining import Saved, operation, operator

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
    return _operator(x, weight, bias, activation, keep_input)[0]


def _rows(x: torch.Tensor) -> torch.Tensor:
    return x if x.dim() == 2 else x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def _empty_results(
    x: torch.Tensor, weight: torch.Tensor, bias: object, activation: object, keep: bool
) -> tuple[torch.Tensor, torch.Tensor]:
    shape = (*x.shape[:-1], weight.shape[0])
    return x.new_empty(shape), x.new_empty(shape if keep else (0, weight.shape[0]))


def launch(
    x: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
    activation: str | None,
    keep: bool,
) -> tuple[torch.Tensor, torch.Tensor]:
    """The result, and if it is to be kept, the activation's input."""
    out, before = _empty_results(x, weight, bias, activation, keep)
    if out.numel():
        _matmul_plans.multiply(
            _rows(x)[None],
            weight[None].mT,
            _rows(out)[None],
            bias=bias,
            activation=EPILOGUES[activation],
            before=_rows(before)[None] if keep else None,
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


def _save(
    output: tuple[torch.Tensor, torch.Tensor], x: torch.Tensor, weight: torch.Tensor,
    bias: torch.Tensor | None, activation: str | None, keep: bool,
) -> Saved:  # fmt: skip
    kept = None if activation is None else output[0 if activation == "relu" else 1]
    tensors = [x if weight.requires_grad else None, weight if x.requires_grad else None]
    return [*tensors, kept], [activation, bias is not None and bias.requires_grad]


def _backward(
    grad: torch.Tensor | None, d_before: object, x: torch.Tensor | None,
    weight: torch.Tensor | None, kept: torch.Tensor, activation: str | None,
    bias_learns: bool,
) -> tuple[torch.Tensor | None, ...]:  # fmt: skip
    if grad is None:
        return ()
    rows, dx, d_bias = _rows(grad), None, None
    if activation is not None:
        rows, d_bias = _gradient(_rows(kept), rows, activation)
    elif bias_learns:
        d_bias = _sum.sum(rows, 0)
    if weight is not None:
        dx = product(rows, weight).view(*grad.shape[:-1], weight.shape[1])
    d_weight = None if x is None else product(rows.T, _rows(x))
    return dx, d_weight, d_bias if bias_learns else None


def _empty_gradients(kept: torch.Tensor, *_: object) -> tuple[torch.Tensor, ...]:
    return kept.new_empty(kept.shape), kept.new_empty(kept.shape[1])


# `before` stays in the graph, so that a second derivative is refused, and not wrong.
_operator = operator(
    "linear", launch, _empty_results, _save, _backward, differentiable=2
)
_gradient = operator("linear_gradient", launch_gradient, _empty_gradients)
