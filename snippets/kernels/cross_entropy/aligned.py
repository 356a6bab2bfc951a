"""The loss and its gradient in aligned packets, for any number of classes."""

import torch
import triton
import triton.language as tl

from snippets.kernels.cross_entropy.targets import logits_shape, row_factor, row_loss
from snippets.kernels.softmax.packets import max_and_sum, write_weights


@triton.jit
def aligned_loss_kernel(
    logits_ptr, target_ptr, loss_ptr, saved_ptr, n_classes, ignore_index,
    PACKETS: tl.constexpr,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64)
    start, target = row * n_classes, tl.load(target_ptr + row)
    row_max, row_sum = max_and_sum(logits_ptr, start, start + n_classes, PACKETS, "")
    picked_ptr = logits_ptr + start + target
    loss = row_loss(picked_ptr, target, n_classes, ignore_index, row_max, row_sum)
    tl.store(loss_ptr + row, loss)
    tl.store(saved_ptr + 2 * row, row_max)
    tl.store(saved_ptr + 2 * row + 1, row_sum)


# --8<-- [start:write]
@triton.jit
def write_gradient(
    logits_ptr, grad_ptr, start, end, hot, row_max, row_sum, factor,
    PACKETS: tl.constexpr,
):  # fmt: skip
    """Store (softmax - one-hot) * factor from start to end. `hot` is the target."""
    scale = factor / row_sum
    is_here = (hot >= start) & (hot < end)
    picked = tl.load(logits_ptr + hot, mask=is_here).to(tl.float32)
    write_weights(logits_ptr, grad_ptr, start, end, row_max, scale, PACKETS)
    tl.debug_barrier()  # another thread has just stored to the target's place
    tl.store(grad_ptr + hot, tl.exp(picked - row_max) * scale - factor, mask=is_here)
    # --8<-- [end:write]


@triton.jit
def load_bet(bet_ptr):
    """The gradient that is expected to arrive for the loss."""
    return 1.0 if bet_ptr is None else tl.load(bet_ptr)


@triton.jit
def aligned_gradient_kernel(
    logits_ptr, target_ptr, saved_ptr, dloss_ptr, count_ptr, grad_ptr,
    dloss_stride, n_classes, ignore_index, width,
    WRITTEN_FOR_ONE: tl.constexpr, PACKETS: tl.constexpr, bet_ptr=None,
):  # fmt: skip
    program, n_pieces = tl.program_id(0).to(tl.int64), tl.cdiv(n_classes, width)
    row = program // n_pieces
    dloss = tl.load(dloss_ptr + row * dloss_stride)
    if WRITTEN_FOR_ONE and dloss == load_bet(bet_ptr):
        return
    start = row * n_classes + program % n_pieces * width
    end = tl.minimum(start + width, (row + 1) * n_classes)
    target = tl.load(target_ptr + row)
    row_max, row_sum = tl.load(saved_ptr + 2 * row), tl.load(saved_ptr + 2 * row + 1)
    factor = row_factor(dloss, count_ptr, target, n_classes, ignore_index)
    write_gradient(
        logits_ptr, grad_ptr, start, end, row * n_classes + target,
        row_max, row_sum, factor, PACKETS,
    )  # fmt: skip


def aligned_losses(
    logits: torch.Tensor, target: torch.Tensor, ignore_index: int = -100,
    packets: int = 512, num_warps: int = 4,
) -> tuple[torch.Tensor, torch.Tensor]:  # fmt: skip
    """Each row's loss, and its maximum and sum, for a contiguous matrix."""
    n_rows, n_classes = logits_shape(logits, target)
    losses = logits.new_empty(n_rows, dtype=torch.float32)
    saved = logits.new_empty(n_rows, 2, dtype=torch.float32)
    aligned_loss_kernel[(n_rows,)](
        logits, target, losses, saved, n_classes, ignore_index,
        PACKETS=packets, num_warps=num_warps,
    )  # fmt: skip
    return losses, saved


def aligned_gradient(
    logits: torch.Tensor, target: torch.Tensor, saved: torch.Tensor,
    dloss: torch.Tensor, count: torch.Tensor | None = None, ignore_index: int = -100,
    written: torch.Tensor | None = None,
    width: int = 16384, packets: int = 512, num_warps: int = 4,
    bet: torch.Tensor | None = None,
) -> torch.Tensor:  # fmt: skip
    """The gradient for `dloss / count`, where dloss is one value or one a row.

    `written` is the gradient for a dloss of `bet`, or of 1. If right, it is kept.
    """
    n_rows, n_classes = logits_shape(logits, target)
    grad = torch.empty_like(logits) if written is None else written
    dloss = dloss.expand(n_rows)
    aligned_gradient_kernel[(n_rows * triton.cdiv(n_classes, width),)](
        logits, target, saved, dloss, count, grad,
        dloss.stride(0), n_classes, ignore_index, width,
        WRITTEN_FOR_ONE=written is not None, PACKETS=packets, bet_ptr=bet,
        num_warps=num_warps,
    )  # fmt: skip
    return grad


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    logits = torch.randn(3, 50257, device=device, requires_grad=True)
    target = torch.tensor([50256, -100, 0], device=device)
    losses, saved = aligned_losses(logits.detach(), target)
    grad = aligned_gradient(logits.detach(), target, saved, torch.ones_like(losses))
    print(losses.cpu())
    expected = torch.nn.functional.cross_entropy(logits, target, reduction="none")
    torch.testing.assert_close(losses, expected)
    torch.testing.assert_close(grad, torch.autograd.grad(expected.sum(), logits)[0])
