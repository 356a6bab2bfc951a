"""`ops.relu`, `ops.gelu`, `ops.silu` and `ops.mish`."""

from typing import Any

import torch
import triton

from snippets import runtime
from snippets.kernels.activations import functions, gradients
from snippets.kernels.activations.any_strides import activate_strided
from snippets.kernels.activations.backward import gradient_kernel
from snippets.kernels.activations.forward import activation_kernel
from snippets.ops import checks
from snippets.ops.defining import Saved, operation, operator
from snippets.ops.launching import ELEMENTWISE_BLOCK
from snippets.ops.layout import flattened, is_plain

# For each name, the function and its gradient.
ACTIVATIONS = {
    "relu": (functions.relu, gradients.relu_gradient),
    "gelu": (functions.gelu, gradients.gelu_gradient),
    "gelu_tanh": (functions.gelu_tanh, gradients.gelu_tanh_gradient),
    "silu": (functions.silu, gradients.silu_gradient),
    "mish": (functions.mish, gradients.mish_gradient),
}


@operation()
def relu(x: torch.Tensor) -> torch.Tensor:
    """`max(x, 0)` for each element. NaN stays NaN."""
    checks.tensor("x", x)
    return _operator(x, "relu")


@operation()
def gelu(x: torch.Tensor, approximate: str = "none") -> torch.Tensor:
    """`F.gelu`: `x` times the normal distribution's CDF at `x`, for each element.

    `approximate` is `"none"` for the exact function, or `"tanh"` for the approximation
    that GPT-2 uses.
    """
    checks.tensor("x", x)
    checks.one_of("approximate", approximate, ["none", "tanh"])
    return _operator(x, "gelu" if approximate == "none" else "gelu_tanh")


@operation()
def silu(x: torch.Tensor) -> torch.Tensor:
    """`x * sigmoid(x)` for each element, also known as Swish."""
    checks.tensor("x", x)
    return _operator(x, "silu")


@operation()
def mish(x: torch.Tensor) -> torch.Tensor:
    """`x * tanh(softplus(x))` for each element."""
    checks.tensor("x", x)
    return _operator(x, "mish")


def _block(x: torch.Tensor) -> int:
    """4 KiB of `x` a program, which is two 16-byte loads a thread."""
    return ELEMENTWISE_BLOCK if runtime.INTERPRETED else 4096 // x.element_size()


def _apply(kernel: Any, function: Any, *inputs: torch.Tensor) -> torch.Tensor:
    """The plain `kernel` where it is enough, and the strided one for the rest."""
    out = torch.empty_like(inputs[0])
    if (n := out.numel()) == 0:
        return out
    views = [out, *inputs]
    if not is_plain(*views):
        views = flattened(*views)
    block = _block(out)
    if is_plain(*views) and n % 16 == 0:  # any other n would cost it its wide loads
        kernel[(triton.cdiv(n, block),)](*views[1:], out, n, function, BLOCK=block)
    else:
        flat_out, flat_x, *flat_grad = flattened(*views)
        activate_strided(function, flat_out, flat_x, next(iter(flat_grad), None), block)
    return out


def launch(x: torch.Tensor, name: str) -> torch.Tensor:
    """The activation of that name, laid out like `x`."""
    return _apply(activation_kernel, ACTIVATIONS[name][0], x)


def launch_gradient(x: torch.Tensor, grad: torch.Tensor, name: str) -> torch.Tensor:
    """The gradient of the activation's input, from that of its output."""
    return _apply(gradient_kernel, ACTIVATIONS[name][1], x, grad)


def _save(out: torch.Tensor, x: torch.Tensor, name: str) -> Saved:
    # ReLU's output says as much as its input, and the next layer keeps it anyway.
    return [out if name == "relu" else x], [name]


def _backward(grad: torch.Tensor, kept: torch.Tensor, name: str) -> tuple[torch.Tensor]:
    return (_gradient(kept, grad, name),)


def _like(x: torch.Tensor, *_: object) -> torch.Tensor:
    return torch.empty_like(x)


_operator = operator("activation", launch, _like, _save, _backward)
_gradient = operator("activation_gradient", launch_gradient, _like)
