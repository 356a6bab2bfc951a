"""The loss and its gradient for rows so short that a warp must take many of them."""

import torch
import triton
import triton.language as tl

from snippets.kernels.cross_entropy.targets import logits_shape, row_factor, row_loss
from snippets.kernels.softmax.online import LOWEST

MOST_CLASSES = 31


# --8<-- [start:loss]
@triton.jit
def by_lane_kernel(
    logits_ptr, target_ptr, loss_ptr, saved_ptr, n_rows, ignore_index,
    CLASSES: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    # A lane walks along a row of its own, so no sum crosses from thread to thread.
    rows = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    row_ptrs, in_rows = logits_ptr + rows * CLASSES, rows < n_rows
    target = tl.load(target_ptr + rows, in_rows, -1)
    row_max = tl.full((BLOCK,), LOWEST, tl.float32)
    for col in tl.static_range(CLASSES):
        row_max = tl.maximum(row_max, tl.load(row_ptrs + col, in_rows, 0.0))
    row_sum = tl.zeros((BLOCK,), tl.float32)
    for col in tl.static_range(CLASSES):  # the compiler has kept these in registers
        row_sum += tl.exp(tl.load(row_ptrs + col, in_rows, 0.0) - row_max)
    loss = row_loss(row_ptrs + target, target, CLASSES, ignore_index, row_max, row_sum)
    tl.store(loss_ptr + rows, loss, in_rows)
    pairs = saved_ptr + 2 * rows[:, None] + tl.arange(0, 2)[None, :]
    tl.store(pairs, tl.join(row_max, row_sum), in_rows[:, None])
    # --8<-- [end:loss]


# --8<-- [start:gradient]
@triton.jit
def flat_gradient_kernel(
    logits_ptr, target_ptr, saved_ptr, dloss_ptr, count_ptr, grad_ptr,
    dloss_stride, size, n_classes, ignore_index, BLOCK: tl.constexpr,
):  # fmt: skip
    # The logits as one vector, so loads are wide. Each element looks up its own row.
    start, each = tl.program_id(0).to(tl.int64) * BLOCK, tl.arange(0, BLOCK)
    inside = start + each < size
    x = tl.load(logits_ptr + start + each, inside, 0.0).to(tl.float32)
    first, place = start // n_classes, (start % n_classes).to(tl.int32) + each
    # A product is cheaper than a division, and for such small numbers as exact.
    row = ((place + 0.5) * (1.0 / n_classes)).to(tl.int32)
    target = tl.load(target_ptr + first + row, inside, 0)
    row_max = tl.load(saved_ptr + 2 * first + 2 * row, inside, 0.0)
    row_sum = tl.load(saved_ptr + 2 * first + 2 * row + 1, inside, 1.0)
    if dloss_stride is None:
        dloss = tl.load(dloss_ptr)
    else:
        dloss = tl.load(dloss_ptr + (first + row) * dloss_stride, inside, 0.0)
    factor = row_factor(dloss, count_ptr, target, n_classes, ignore_index)
    grad = tl.exp(x - row_max) * (factor / row_sum)
    grad -= tl.where(place - row * n_classes == target, factor, 0.0)
    tl.store(grad_ptr + start + each, grad, inside)
    # --8<-- [end:gradient]


def short_rows(logits: torch.Tensor, target: torch.Tensor) -> tuple[int, int]:
    n_rows, n_classes = logits_shape(logits, target)
    if n_classes > MOST_CLASSES:
        raise ValueError(f"there must be at most 31 classes, not {n_classes}")
    return n_rows, n_classes


def losses_by_lane(
    logits: torch.Tensor, target: torch.Tensor, ignore_index: int = -100,
    block: int = 128,
) -> tuple[torch.Tensor, torch.Tensor]:  # fmt: skip
    """Each row's loss, and its maximum and sum, for a narrow contiguous matrix."""
    n_rows, n_classes = short_rows(logits, target)
    losses = logits.new_empty(n_rows, dtype=torch.float32)
    saved = logits.new_empty(n_rows, 2, dtype=torch.float32)
    by_lane_kernel[(triton.cdiv(n_rows, block),)](
        logits, target, losses, saved, n_rows, ignore_index, n_classes, block
    )
    return losses, saved


def flat_gradient(
    logits: torch.Tensor, target: torch.Tensor, saved: torch.Tensor,
    dloss: torch.Tensor, count: torch.Tensor | None = None, ignore_index: int = -100,
    block: int = 512,
) -> torch.Tensor:  # fmt: skip
    """The gradient for `dloss / count`, where dloss is one value or one a row."""
    n_rows, n_classes = short_rows(logits, target)
    grad, stride = torch.empty_like(logits), dloss.expand(n_rows).stride(0)
    flat_gradient_kernel[(triton.cdiv(grad.numel(), block),)](
        logits, target, saved, dloss, count, grad,
        stride or None, grad.numel(), n_classes, ignore_index, block,
    )  # fmt: skip
    return grad


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    logits = torch.randn(3, 10, device=device, requires_grad=True)
    target = torch.tensor([9, -100, 0], device=device)
    losses, saved = losses_by_lane(logits.detach(), target)
    grad = flat_gradient(logits.detach(), target, saved, torch.ones_like(losses))
    print(losses.cpu())
    expected = torch.nn.functional.cross_entropy(logits, target, reduction="none")
    torch.testing.assert_close(losses, expected)
    torch.testing.assert_close(grad, torch.autograd.grad(expected.sum(), logits)[0])
