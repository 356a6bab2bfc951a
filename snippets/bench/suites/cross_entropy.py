"""Mean cross entropy on 512 MB of 16-bit logits: time and peak memory."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.nn.functional as F

from snippets import ops
from snippets.bench import peers
from snippets.bench.suite import Case, Contender, Entry, Problem, randn
from snippets.kernels.cross_entropy.aligned import aligned_gradient, aligned_losses
from snippets.kernels.cross_entropy.early_gradient import losses_and_gradient
from snippets.kernels.cross_entropy.recompute import row_losses

Tensor = torch.Tensor
Loss = Callable[[Tensor, Tensor], Tensor]

ELEMENTS = 2**28
VOCABULARIES = [50257, 128256]
SWEEP_WIDTHS = [
    10, 100, 1000, 2048, 2049, 4096, 8193, 16384, 32000, 50257, 65536, 100003, 128256,
    151936, 200019, 262144,
]  # fmt: skip


def cases() -> Iterator[Case]:
    experiments: list[tuple[str, Callable[[int], Problem], list[int]]] = [
        ("ladder", ladder, VOCABULARIES),
        ("peers", training, [1000, 32000, *VOCABULARIES, 262144]),
        ("scaled", partial(training, dloss=0.25), VOCABULARIES),
        ("forward", forward, VOCABULARIES),
        ("sweep", partial(training, with_compile=False), SWEEP_WIDTHS),
    ]
    for experiment, setup, widths in experiments:
        for n in widths:
            yield Case(experiment, str(n), partial(setup, n), {"classes": n})


def inputs(n_classes: int, n_rows: int | None = None) -> tuple[Tensor, Tensor]:
    n_rows = n_rows or ELEMENTS // n_classes
    target = torch.randint(n_classes, (n_rows,), device="cuda")
    return randn((n_rows, n_classes)), target


def both_ways(
    loss_of: Loss, logits: Tensor, target: Tensor, dloss: Tensor
) -> tuple[Tensor, Tensor]:
    """The loss, and the gradient of the logits."""
    logits = logits.detach().requires_grad_()
    loss = loss_of(logits, target)
    return loss, torch.autograd.grad(loss, logits, dloss.to(loss.dtype))[0]


def problem(
    logits: Tensor, target: Tensor, dloss: Tensor, contenders: dict[str, Entry]
) -> Problem:
    """At the least, logits and targets are read, and the gradient is written."""
    info = torch.finfo(logits.dtype)
    # In float16, a mean's gradient is so small that few of its digits are stored.
    subnormal_error = info.eps * info.tiny * (len(logits) * logits.numel()) ** 0.5
    return Problem(
        contenders,
        reference=lambda: both_ways(F.cross_entropy, logits.double(), target, dloss),
        tolerance=max(2 * info.eps, subnormal_error / dloss.item()),
        bytes=2 * logits.nbytes + target.nbytes,
    )


def ladder(n_classes: int) -> Problem:
    logits, target = inputs(n_classes)
    one, count = logits.new_ones(()), torch.tensor(float(len(target)), device="cuda")

    def aligned() -> tuple[Tensor, Tensor]:
        losses, saved = aligned_losses(logits, target)
        return losses.mean(), aligned_gradient(logits, target, saved, one, count)

    def early() -> tuple[Tensor, Tensor]:
        losses, _, grad = losses_and_gradient(logits, target, count)
        return losses.mean(), grad

    recompute: Loss = lambda logits, target: row_losses(logits, target).mean()
    contenders: dict[str, Entry] = {
        "PyTorch": partial(both_ways, F.cross_entropy, logits, target, one),
        "recompute": partial(both_ways, recompute, logits, target, one),
        "aligned": aligned,
        "early gradient": early,
    }
    return problem(logits, target, one, contenders)


def training(
    n_classes: int,
    dloss: float = 1,
    with_compile: bool = True,
    n_rows: int | None = None,
) -> Problem:
    logits, target = inputs(n_classes, n_rows)
    upstream, scratch = logits.new_full((), dloss), torch.empty_like(logits)
    losses: dict[str, Loss] = {
        "ops.cross_entropy": ops.cross_entropy,
        "PyTorch": F.cross_entropy,
    }
    if dloss != 1:
        hinted = partial(ops.cross_entropy, scale_hint=dloss)
        losses["ops.cross_entropy, hinted"] = hinted
    if with_compile:
        losses["torch.compile"] = peers.compiled(lambda x, t: F.cross_entropy(x, t))
    contenders: dict[str, Entry] = {
        name: partial(both_ways, loss_of, logits, target, upstream)
        for name, loss_of in losses.items()
    }
    # Liger writes the gradient over the logits. Restoring them is not timed.
    contenders["Liger"] = peers.liger(
        lambda liger: Contender(
            partial(both_ways, liger.liger_cross_entropy, scratch, target, upstream),
            prepare=lambda: scratch.copy_(logits),
        )
    )
    return problem(logits, target, upstream, contenders)


def forward(n_classes: int) -> Problem:
    """Evaluation: the loss alone, which needs one read of the logits."""
    logits, target = inputs(n_classes)
    compiled = peers.compiled(lambda x, t: F.cross_entropy(x, t))
    return Problem(
        {
            "ops.cross_entropy": lambda: ops.cross_entropy(logits, target),
            "PyTorch": lambda: F.cross_entropy(logits, target),
            "torch.compile": lambda: compiled(logits, target),
            "Liger": peers.liger(
                lambda liger: partial(liger.liger_cross_entropy, logits, target)
            ),
        },
        reference=lambda: F.cross_entropy(logits.double(), target),
        tolerance=2 * torch.finfo(logits.dtype).eps,
        bytes=logits.nbytes,
    )
