"""Write the gradient in the forward pass, while the logits are still in the cache."""

import torch
import triton
import triton.language as tl

from snippets.kernels.cross_entropy.aligned import load_bet, write_gradient
from snippets.kernels.cross_entropy.targets import logits_shape, row_factor, row_loss
from snippets.kernels.device import MOST_WARPS
from snippets.kernels.softmax.packets import max_and_sum


# --8<-- [start:kernel]
@triton.jit
def early_gradient_kernel(
    logits_ptr, target_ptr, count_ptr, loss_ptr, saved_ptr, grad_ptr,
    n_classes, ignore_index, PACKETS: tl.constexpr, bet_ptr=None,
):  # fmt: skip
    row = tl.program_id(0).to(tl.int64)
    start, end = row * n_classes, (row + 1) * n_classes
    target = tl.load(target_ptr + row)
    row_max, row_sum = max_and_sum(logits_ptr, start, end, PACKETS, "evict_last")

    hot = start + target
    loss = row_loss(logits_ptr + hot, target, n_classes, ignore_index, row_max, row_sum)
    tl.store(loss_ptr + row, loss)
    tl.store(saved_ptr + 2 * row, row_max)
    tl.store(saved_ptr + 2 * row + 1, row_sum)

    # The bet: the gradient that arrives for the loss will be 1, unless we are told.
    factor = row_factor(load_bet(bet_ptr), count_ptr, target, n_classes, ignore_index)
    write_gradient(
        logits_ptr, grad_ptr, start, end, hot, row_max, row_sum, factor, PACKETS
    )
    # --8<-- [end:kernel]


def losses_and_gradient(
    logits: torch.Tensor, target: torch.Tensor,
    count: torch.Tensor | None = None, ignore_index: int = -100,
    packets: int = 2048, num_warps: int = MOST_WARPS, bet: torch.Tensor | None = None,
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:  # fmt: skip
    """Each row's loss, its maximum and sum, and the gradient of sum(losses) / count.

    `bet` is one number on the card, by which the gradient is multiplied.
    """
    n_rows, n_classes = logits_shape(logits, target)
    losses = logits.new_empty(n_rows, dtype=torch.float32)
    saved = logits.new_empty(n_rows, 2, dtype=torch.float32)
    grad = torch.empty_like(logits)
    early_gradient_kernel[(n_rows,)](
        logits, target, count, losses, saved, grad, n_classes, ignore_index,
        PACKETS=packets, bet_ptr=bet, num_warps=num_warps,
    )  # fmt: skip
    return losses, saved, grad


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    logits = torch.tensor([[1.0, 2.0, 3.0, 4.0]], device=device, requires_grad=True)
    target = torch.tensor([3], device=device)
    losses, _, grad = losses_and_gradient(logits.detach(), target)
    print(losses.cpu(), grad.cpu())
    expected = torch.nn.functional.cross_entropy(logits, target, reduction="sum")
    torch.testing.assert_close(losses.sum(), expected)
    torch.testing.assert_close(grad, torch.autograd.grad(expected, logits)[0])
