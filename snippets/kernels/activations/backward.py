"""The backward pass of an activation, joined to autograd and wrapped as a module."""

from typing import Any

import torch
import triton
import triton.language as tl

from snippets.kernels.activations.forward import activate
from snippets.kernels.activations.functions import silu
from snippets.kernels.activations.gradients import silu_gradient


# --8<-- [start:kernel]
@triton.jit
def gradient_kernel(
    x_ptr, grad_ptr, out_ptr, n, GRADIENT: tl.constexpr, BLOCK: tl.constexpr
):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    in_bounds = offsets < n
    x = tl.load(x_ptr + offsets, mask=in_bounds).to(tl.float32)
    grad = tl.load(grad_ptr + offsets, mask=in_bounds).to(tl.float32)
    tl.store(out_ptr + offsets, GRADIENT(x, grad), mask=in_bounds)
    # --8<-- [end:kernel]


def input_gradient(
    x: torch.Tensor, grad: torch.Tensor, gradient: triton.JITFunction, block: int = 2048
) -> torch.Tensor:
    """`gradient(x, grad)` for contiguous tensors of one shape, below 2**31 elements."""
    n = x.numel()
    if (x.shape, x.device) != (grad.shape, grad.device):
        raise ValueError("x and grad must have the same shape and device")
    if not (x.is_contiguous() and grad.is_contiguous()) or n >= 2**31:
        raise ValueError("x and grad must be contiguous, below 2**31 elements")
    out = torch.empty_like(x)
    gradient_kernel[(triton.cdiv(n, block),)](x, grad, out, n, gradient, BLOCK=block)
    return out


# --8<-- [start:autograd]
class SiLUFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(x)  # the slope is cheaper to recompute than to store
        return activate(x, silu)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled():  # create_graph=True; autograd cannot see a kernel
            raise NotImplementedError("SiLUFunction has no second derivative")
        (x,) = ctx.saved_tensors
        # A gradient arrives with whatever strides the next layer gave it.
        return input_gradient(x, grads[0].contiguous(), silu_gradient)


class SiLU(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return SiLUFunction.apply(x.contiguous())
        # --8<-- [end:autograd]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(-2.0, 3.0, device=device, requires_grad=True)
    (slopes,) = torch.autograd.grad(SiLU()(x).sum(), x)
    print(slopes)
    (expected,) = torch.autograd.grad(torch.nn.SiLU()(x).sum(), x)
    torch.testing.assert_close(slopes, expected)
