"""`ops.cross_entropy`."""

from collections.abc import Iterator
from typing import Any

import torch

from snippets import runtime
from snippets.kernels.cross_entropy.aligned import aligned_gradient, aligned_losses
from snippets.kernels.cross_entropy.any_strides import strided_gradient, strided_losses
from snippets.kernels.cross_entropy.early_gradient import losses_and_gradient
from snippets.kernels.cross_entropy.few_classes import (
    MOST_CLASSES,
    short_gradient,
    short_losses,
)
from snippets.kernels.cross_entropy.totals import count_targets, total_of
from snippets.kernels.device import MOST_WARPS
from snippets.ops import checks
from snippets.ops._row_views import row_views
from snippets.ops.defining import Saved, operation, operator

Tensor = torch.Tensor

TILE = 16384 if runtime.INTERPRETED else 4096
# The most classes, then the packets and warps of a program.
TWO_PASS_TILES = [
    (3072, 128, 1),
    (6144, 256, 4),
    (12288, 512, 8),
    (32768, 1024, 8),
    (57344, 1024, MOST_WARPS),
    (81920, 2048, MOST_WARPS),
    (2**30, 4096, MOST_WARPS),
]


@operation()
def cross_entropy(
    logits: Tensor,
    target: Tensor,
    ignore_index: int = -100,
    reduction: str = "mean",
    *,
    scale_hint: float | Tensor | None = None,
) -> Tensor:
    """`F.cross_entropy` with class indices. A target out of range gives its row NaN.

    - `logits` has shape `(C,)`, `(N, C)` or `(N, C, ...)`, for `C` classes.
    - `target` is int64 or uint8, and has that shape without `C`.
    - A row whose target is `ignore_index` adds nothing to the loss or the gradient.
    - `reduction` is `"mean"` over the rows that are not ignored, `"sum"`, or `"none"`
      for one loss a row.
    - `scale_hint` is the factor by which you will multiply the loss before `backward`:
      a number, or a tensor of one. It changes no result. A right hint saves time, and a
      wrong one costs what a scaled loss costs without it.

    There are no class weights, no label smoothing and no probabilities as targets.
    """
    checks.tensor("logits", logits)
    checks.tensor("target", target, (torch.int64, torch.uint8))
    checks.same_device(logits=logits, target=target)
    checks.one_of("reduction", reduction, ("mean", "sum", "none"))
    _check_ignore_index(ignore_index)
    _check_hint(scale_hint)
    if logits.dim() == 1 and checks.has_shape(target, (1,)):
        target = target[0]
    _check_shapes(logits, target)
    if logits.dim() > 2:
        logits = logits.movedim(1, -1)
    early = (
        logits.requires_grad
        and torch.is_grad_enabled()
        and reduction != "none"
        and not torch.compiler.is_compiling()
        and _has_long_rows(logits)
    )
    target = target.long().contiguous()
    # As in PyTorch. A float16 loss would overflow as soon as it was scaled.
    dtype = torch.float32 if checks.is_autocast(logits) else logits.dtype
    bet = _as_bet(scale_hint, logits, dtype) if early else None
    return _operator(logits, target, ignore_index, reduction, early, dtype, bet)[0]


def _check_hint(hint: object) -> None:
    if isinstance(hint, Tensor):
        if hint.numel() != 1:
            raise ValueError(f"scale_hint must hold one number, not {hint.numel()}")
    elif hint is not None:
        checks.number("scale_hint", hint, "a number, a tensor of one, or None")


def _as_bet(
    hint: float | Tensor | None, logits: Tensor, dtype: torch.dtype
) -> Tensor | None:
    """The hint on the card, rounded to the loss's dtype as its gradient will be."""
    if isinstance(hint, Tensor):  # a copy, since a scaler changes its own
        return hint.detach().to(logits.device, dtype, copy=True)
    if hint is None:
        return None
    fits = abs(hint) <= torch.finfo(dtype).max  # or no gradient will equal it
    return logits.new_full((), hint, dtype=dtype) if fits else None


def _check_ignore_index(value: object) -> None:
    if not -(2**63) <= checks.integer("ignore_index", value) < 2**63:
        raise ValueError(f"ignore_index must fit in int64, and {value} does not")


def _check_shapes(logits: Tensor, target: Tensor) -> None:
    if logits.dim() == 0:
        raise ValueError("logits must have shape (C,), (N, C) or (N, C, ...), not ()")
    expected = (logits.size(0), *logits.shape[2:]) if logits.dim() > 1 else ()
    if not checks.has_shape(target, expected):
        raise ValueError(
            f"target must have shape {expected}, one class index for each row of "
            f"logits of shape {tuple(logits.shape)}, not {tuple(target.shape)}"
        )


def _has_long_rows(logits: Tensor) -> bool:
    """Whether the kernels that give a program one contiguous row apply, and pay."""
    fits = logits.is_contiguous() and logits.numel() > 0
    return fits and 512 < logits.size(-1) <= 2**30


def _has_short_rows(logits: Tensor) -> bool:
    """Whether a row would leave most of a warp idle."""
    fits = logits.is_contiguous() and logits.numel() > 0
    return fits and logits.size(-1) <= MOST_CLASSES


def _any_tile(rows: Tensor) -> dict[str, Any]:
    """One warp for a few adjacent classes, so that no row needs shared memory."""
    if rows.size(-1) <= 512 and rows.stride(-1) == 1 and not runtime.INTERPRETED:
        return {"tile": 512 if rows.size(-1) <= 128 else 1024, "num_warps": 1}
    return {"tile": TILE, "num_warps": 4}


def _one_pass_tile(rows: Tensor) -> dict[str, Any]:
    """Small programs for short rows, which would leave a large one half empty."""
    packets, num_warps = (128, 2) if rows.size(1) < 16384 else (512, 4)
    return {"packets": packets, "num_warps": num_warps}


def _two_pass_tile(rows: Tensor) -> dict[str, Any]:
    """The longer the rows, the fewer may be under way if L2 is to hold them all."""
    _, packets, num_warps = next(t for t in TWO_PASS_TILES if rows.size(1) <= t[0])
    return {"packets": packets, "num_warps": num_warps}


def _empty_results(
    logits: Tensor, target: Tensor, ignore_index: int, reduction: str, early: bool,
    dtype: torch.dtype, bet: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:  # fmt: skip
    return (
        logits.new_empty(target.shape if reduction == "none" else (), dtype=dtype),
        logits.new_empty(target.numel(), 2, dtype=torch.float32),
        logits.new_empty(() if reduction == "mean" else 0, dtype=torch.float32),
        logits.new_empty(logits.shape if early else 0),
    )


def launch(
    logits: Tensor, target: Tensor, ignore_index: int, reduction: str, early: bool,
    dtype: torch.dtype, bet: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:  # fmt: skip
    """The loss, each row's maximum and sum, a mean's count, and an early gradient.

    Classes come last. The two results that may not be wanted are then empty.
    """
    (rows,), targets = row_views(logits), target.view(-1)
    count = count_targets(targets, ignore_index) if reduction == "mean" else None
    grad = logits.new_empty(0)
    if early:
        losses, saved, grad = losses_and_gradient(
            rows, targets, count, ignore_index, bet=bet, **_two_pass_tile(rows)
        )
        grad = grad.view(logits.shape)
    elif _has_long_rows(logits):
        losses, saved = aligned_losses(
            rows, targets, ignore_index, **_one_pass_tile(rows)
        )
    elif _has_short_rows(logits):
        losses, saved = short_losses(rows, targets, ignore_index)
    else:
        losses, saved = strided_losses(rows, targets, ignore_index, **_any_tile(rows))
    if reduction == "none":
        loss = losses.view(target.shape)
    else:
        loss = total_of(losses, torch.promote_types(rows.dtype, dtype), count)
    count = saved.new_empty(0) if count is None else count
    return loss.to(dtype), saved, count, grad


def launch_backward(
    logits: Tensor, target: Tensor, saved: Tensor, dloss: Tensor,
    count: Tensor | None, ignore_index: int,
) -> Tensor:  # fmt: skip
    """The gradient of the logits, laid out like them."""
    targets, dloss = target.view(-1), dloss.reshape(-1)
    if _has_long_rows(logits):
        (rows,) = row_views(logits)
        grad = aligned_gradient(
            rows, targets, saved, dloss, count, ignore_index, **_one_pass_tile(rows)
        )
        return grad.view(logits.shape)
    if _has_short_rows(logits):
        (rows,) = row_views(logits)
        grad = short_gradient(rows, targets, saved, dloss, count, ignore_index)
        return grad.view(logits.shape)
    grad = torch.empty_like(logits)
    rows, grad_rows = row_views(logits, grad)
    strided_gradient(
        rows, targets, saved, grad_rows, dloss, count, ignore_index, **_any_tile(rows)
    )
    return grad


def launch_correction(
    grad: Tensor, logits: Tensor, target: Tensor, saved: Tensor, dloss: Tensor,
    count: Tensor | None, ignore_index: int, bet: Tensor | None = None,
) -> None:  # fmt: skip
    """Write an early gradient again, unless the card finds that `dloss` was the bet."""
    rows, grad_rows = row_views(logits, grad)
    aligned_gradient(
        rows, target.view(-1), saved, dloss, count, ignore_index, grad_rows,
        bet=bet, **_one_pass_tile(rows),
    )  # fmt: skip


def _save(
    output: tuple[Tensor, ...], logits: Tensor, target: Tensor,
    ignore_index: int, reduction: str, early: bool, _: torch.dtype,
    bet: Tensor | None = None,
) -> Saved:  # fmt: skip
    _loss, saved, count, grad = output
    tensors = [logits, target, saved, count if reduction == "mean" else None]
    # An early gradient can be given away once, so it comes with one ticket.
    return [*tensors, grad if early else None, bet], [
        ignore_index,
        iter([True]) if early else None,
    ]


def _backward(
    dloss: Tensor, logits: Tensor, target: Tensor, saved: Tensor, count: Tensor | None,
    early_grad: Tensor, bet: Tensor | None, ignore_index: int,
    tickets: Iterator[bool] | None,
) -> tuple[Tensor]:  # fmt: skip
    arguments = (logits, target, saved, dloss, count, ignore_index)
    if tickets and not torch.is_grad_enabled() and next(tickets, False):
        # The caller now owns this memory. A later backward pass makes its own, and
        # `.data` keeps the caller's edits from counting against the saved tensor.
        grad = early_grad.data
        _correction(grad, *arguments, bet)
        return (grad,)
    return (_gradient(*arguments),)


_operator = operator("cross_entropy", launch, _empty_results, _save, _backward)
_gradient = operator(
    "cross_entropy_backward", launch_backward, lambda x, *_: torch.empty_like(x)
)
_correction = operator(
    "cross_entropy_correction", launch_correction, lambda *_: None, changes_first=True
)
