"""The loss and its gradient for rows so short that a warp must take many of them."""

import torch
import triton
import triton.language as tl

from snippets.kernels.cross_entropy.targets import logits_shape, row_factor, row_loss
from snippets.kernels.softmax.chunks import quick_exp
from snippets.kernels.softmax.online import LOWEST

MOST_CLASSES = 128


# --8<-- [start:loss]
@triton.jit
def short_loss_kernel(
    logits_ptr, target_ptr, loss_ptr, saved_ptr, n_rows, ignore_index,
    CLASSES: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    row_ptrs, in_rows = logits_ptr + rows * CLASSES, rows < n_rows
    target = tl.load(target_ptr + rows, in_rows, -1)
    # BLOCK is small, so a row belongs to few threads, which have little to exchange.
    chunks, maxes = (), tl.full((ROWS, BLOCK), LOWEST, tl.float32)
    for start in tl.static_range(0, CLASSES, BLOCK):
        cols = start + tl.arange(0, BLOCK)[None, :]
        inside = in_rows[:, None] & (cols < CLASSES)
        x = tl.load(row_ptrs[:, None] + cols, inside, -float("inf")).to(tl.float32)
        chunks += (x,)
        maxes = tl.maximum(maxes, x)
    row_max, sums = tl.max(maxes, 1), tl.zeros((ROWS, BLOCK), tl.float32)
    for i in tl.static_range(len(chunks)):
        sums += quick_exp(chunks[i] - row_max[:, None])
    row_sum = tl.sum(sums, 1)
    loss = row_loss(row_ptrs + target, target, CLASSES, ignore_index, row_max, row_sum)
    tl.store(loss_ptr + rows, loss, in_rows)
    pairs = saved_ptr + 2 * rows[:, None] + tl.arange(0, 2)[None, :]
    tl.store(pairs, tl.join(row_max, row_sum), in_rows[:, None])
    # --8<-- [end:loss]


# --8<-- [start:gradient]
@triton.jit
def short_gradient_kernel(
    logits_ptr, target_ptr, saved_ptr, dloss_ptr, count_ptr, grad_ptr,
    dloss_stride, n_rows, ignore_index,
    CLASSES: tl.constexpr, ROWS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    in_rows, cols = rows < n_rows, tl.arange(0, BLOCK)[None, :]
    target = tl.load(target_ptr + rows, in_rows, -1)
    dloss = tl.load(dloss_ptr + rows * dloss_stride, in_rows, 0.0)
    factor = row_factor(dloss, count_ptr, target, CLASSES, ignore_index)[:, None]
    row_max = tl.load(saved_ptr + 2 * rows, in_rows, 0.0)[:, None]
    scale = factor / tl.load(saved_ptr + 2 * rows + 1, in_rows, 1.0)[:, None]
    at, inside = rows[:, None] * CLASSES + cols, in_rows[:, None] & (cols < CLASSES)
    x = tl.load(logits_ptr + at, inside, 0.0).to(tl.float32)
    is_target = cols == target.to(tl.int32)[:, None]  # if it does not fit, NaN or 0
    grad = quick_exp(x - row_max) * scale - tl.where(is_target, factor, 0.0)
    tl.store(grad_ptr + at, grad, inside)
    # --8<-- [end:gradient]


def short_rows(logits: torch.Tensor, target: torch.Tensor) -> tuple[int, int]:
    n_rows, n_classes = logits_shape(logits, target)
    if n_classes > MOST_CLASSES:
        raise ValueError(f"there must be at most 128 classes, not {n_classes}")
    return n_rows, n_classes


def short_losses(
    logits: torch.Tensor, target: torch.Tensor, ignore_index: int = -100
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's loss, and its maximum and sum, for a narrow contiguous matrix."""
    n_rows, n_classes = short_rows(logits, target)
    losses = logits.new_empty(n_rows, dtype=torch.float32)
    saved = logits.new_empty(n_rows, 2, dtype=torch.float32)
    block = min(triton.next_power_of_2(triton.cdiv(n_classes, 8)), 16)
    rows = 512 // min(block, 8)
    short_loss_kernel[(triton.cdiv(n_rows, rows),)](
        logits, target, losses, saved, n_rows, ignore_index, n_classes, rows, block
    )
    return losses, saved


def short_gradient(
    logits: torch.Tensor, target: torch.Tensor, saved: torch.Tensor,
    dloss: torch.Tensor, count: torch.Tensor | None = None, ignore_index: int = -100,
) -> torch.Tensor:  # fmt: skip
    """The gradient for `dloss / count`, where dloss is one value or one a row."""
    n_rows, n_classes = short_rows(logits, target)
    grad, block = torch.empty_like(logits), triton.next_power_of_2(n_classes)
    rows = (512 if n_classes % 4 else 1024) // max(block, 8)  # for one warp
    short_gradient_kernel[(triton.cdiv(n_rows, rows),)](
        logits, target, saved, dloss, count, grad, dloss.expand(n_rows).stride(0),
        n_rows, ignore_index, n_classes, rows, block, num_warps=1,
    )  # fmt: skip
    return grad


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    logits = torch.randn(3, 10, device=device, requires_grad=True)
    target = torch.tensor([9, -100, 0], device=device)
    losses, saved = short_losses(logits.detach(), target)
    grad = short_gradient(logits.detach(), target, saved, torch.ones_like(losses))
    print(losses.cpu())
    expected = torch.nn.functional.cross_entropy(logits, target, reduction="none")
    torch.testing.assert_close(losses, expected)
    torch.testing.assert_close(grad, torch.autograd.grad(expected.sum(), logits)[0])
