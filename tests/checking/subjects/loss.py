"""A custom operator, whose mean loss has a gradient that is asked for."""

import torch
import triton
import triton.language as tl


@triton.jit
def loss_kernel(X, T, L, DX, n, BLOCK: tl.constexpr):
    row, cols = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(X + row * n + cols, cols < n, -float("inf"))
    x -= tl.max(x)
    total, is_target = tl.sum(tl.exp(x)), cols == tl.load(T + row)
    tl.store(L + row, tl.log(total) - tl.sum(tl.where(is_target, x, 0.0)))
    tl.store(
        DX + row * n + cols, tl.exp(x) / total - is_target.to(tl.float32), cols < n
    )


@torch.library.custom_op("subjects::losses", mutates_args=())
def losses(
    logits: torch.Tensor, target: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    (m, n), logits = logits.shape, logits.contiguous()
    each, slopes = logits.new_empty(m), torch.empty_like(logits)
    loss_kernel[(m,)](logits, target, each, slopes, n, triton.next_power_of_2(n))
    return each, slopes


losses.register_autograd(
    lambda ctx, grad, _: (ctx.saved_tensors[0] * grad[:, None], None),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(output[1]),
)


def mine(logits, target):
    return losses(logits, target)[0].mean()


reference = torch.nn.functional.cross_entropy


def inputs(size, device):
    logits = torch.randn(6, size, device=device, requires_grad=True)
    return logits, torch.randint(size, (6,), device=device)
