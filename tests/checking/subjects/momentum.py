"""An optimizer's step, which updates two of its arguments and returns nothing."""

import torch
import triton
import triton.language as tl


@triton.jit
def step_kernel(P, G, V, lr, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    velocity = 0.9 * tl.load(V + i, i < n) + tl.load(G + i, i < n)
    tl.store(V + i, velocity, i < n)
    tl.store(P + i, tl.load(P + i, i < n) - lr * velocity, i < n)


def mine(weights, gradient, state, lr):
    tensors = weights, gradient, state["velocity"]
    if not all(x.is_contiguous() for x in tensors):
        raise ValueError("every tensor must be contiguous")
    n = weights.numel()
    step_kernel[(triton.cdiv(n, 1024),)](*tensors, lr, n, 1024)


def reference(weights, gradient, state, lr):
    weights -= lr * state["velocity"].mul_(0.9).add_(gradient)


def inputs(size, device):
    weights, gradient, velocity = (
        torch.randn(3, size, device=device) for _ in range(3)
    )
    return weights, gradient, {"velocity": velocity}, 0.1
