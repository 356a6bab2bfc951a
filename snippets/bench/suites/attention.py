"""Attention: what the scores cost, the ladder, windows, and `ops` against PyTorch."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention

from snippets import ops
from snippets.bench.suite import Case, Entry, Problem, Unavailable, randn
from snippets.kernels.attention.backward import attention_backward
from snippets.kernels.attention.base_two import attention_base_two
from snippets.kernels.attention.described import attention_described
from snippets.kernels.attention.diagonal import attention_diagonal
from snippets.kernels.attention.flash import attention_flash
from snippets.kernels.attention.forward import attention_forward
from snippets.kernels.attention.long_first import attention_long_first
from snippets.kernels.attention.unfused import attention_unfused
from snippets.kernels.attention.window import attention_window

# As in the FlashAttention papers: this many tokens in a batch, and this wide a model.
TOKENS, WIDTH = 16384, 2048
BACK_ENDS = {"flash": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]

# From "skip tiles" towards `attention_forward`. The last two are alternatives.
STEPS: dict[str, Attend] = {
    "mask the diagonal": attention_diagonal,
    "exp2": attention_base_two,
    "long rows first": attention_long_first,
    "descriptors": attention_described,
    "64 × 128 tiles": partial(attention_described, keys=128, num_stages=2),
    "128 × 128 tiles": partial(
        attention_described, queries=128, keys=128, num_warps=8, num_stages=2
    ),
}


def cases() -> Iterator[Case]:
    for n in (512, 1024, 2048, 4096, 8192, 16384):
        yield Case("scores", str(n), partial(scores, n), {"tokens": n})
    yield Case("ladder", "causal", ladder, {"tokens": 4096})
    for window in (256, 1024, 4096, 16384):
        yield Case("window", str(window), partial(sliding, window), {"window": window})
    for experiment, setup in {"forward": forward, "backward": backward}.items():
        for size, causal, n in itertools.product(
            (64, 128), (False, True), (4096, 16384)
        ):
            label = f"{n} × {size}" + (", causal" if causal else "")
            params = {"tokens": n, "head size": size}
            yield Case(experiment, label, partial(setup, n, size, causal), params)
    yield Case("other", "1024 × 64, causal", partial(forward, 1024, 64, True))
    yield Case("other", "4096 × 256, causal", partial(forward, 4096, 256, True))
    yield Case("other", "1 query, 16384 keys", decoding)
    for label, setup in {"forward": forward, "backward": backward}.items():
        yield Case("groups of 4", label, partial(setup, 4096, 128, True, 4))


def inputs(n: int, size: int, group: int = 1) -> list[Tensor]:
    return [
        randn((TOKENS // n, WIDTH // size // g, n, size)) for g in (1, group, group)
    ]


def exact(
    tensors: Sequence[Tensor], window: int | None, grad: Tensor | None = None
) -> list[Tensor]:
    """The output, or given `grad` the gradients, in float32 and a head at a time."""
    heads = [x.detach().flatten(0, -3) for x in tensors]
    hidden = heads[0].new_zeros(heads[0].shape[1], heads[1].shape[1], dtype=torch.bool)
    if window:
        hidden = (~hidden).triu(1) | (~hidden).tril(-window)
    results, group = [], len(heads[0]) // len(heads[1])
    for head, queries in enumerate(heads[0]):
        parts = (queries, heads[1][head // group], heads[2][head // group])
        q, k, v = (x.float().requires_grad_(grad is not None) for x in parts)
        weights = (q @ k.T * q.shape[1] ** -0.5).masked_fill(hidden, -torch.inf)
        out = weights.softmax(1) @ v
        if grad is None:
            results.append([out])
        else:
            d_out = grad.flatten(0, -3)[head].float()
            results.append(list(torch.autograd.grad(out, (q, k, v), d_out)))
    stacked = [torch.stack(parts) for parts in zip(*results, strict=True)]
    stacked[1:] = [x.unflatten(0, (-1, group)).sum(1) for x in stacked[1:]]
    return [x.view(like.shape) for x, like in zip(stacked, tensors, strict=False)]


def attending(
    tensors: Sequence[Tensor],
    window: int | None,
    contenders: dict[str, Entry],
    grad: Tensor | None = None,
) -> Problem:
    """Only the scores that are seen count as work: 2 matmuls forward, and 5 back."""
    q, k, _ = tensors
    n = k.shape[-2]
    keys_seen = window - window * (window - 1) / (2 * n) if window else n
    flops = (4 if grad is None else 10) * q.numel() * keys_seen
    moved = (2 if grad is None else 4) * (q.nbytes + k.nbytes)
    reference = partial(exact, tensors, window, grad)
    return Problem(contenders, reference, torch.finfo(q.dtype).eps, moved, int(flops))


def rivals(
    causal: bool, enter: Callable[[Attend], Entry], group: int = 1
) -> dict[str, Entry]:
    options: dict[str, Any] = {"is_causal": causal, "enable_gqa": group > 1}

    def back_end(name: str, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        with sdpa_kernel(BACK_ENDS[name]):
            return scaled_dot_product_attention(q, k, v, **options)

    entries = {"ops.attention": enter(partial(ops.attention, **options))}
    for name in BACK_ENDS:
        try:
            back_end(name, *randn((3, 1, 1, 64, 64)))
        except RuntimeError:
            entries[name] = Unavailable("PyTorch has no such back end for this card")
        else:
            entries[name] = enter(partial(back_end, name))
    return entries


def by_launcher(
    launcher: Callable[..., Tensor], tensors: Sequence[Tensor], causal: bool
) -> Tensor:
    q, k, v = tensors
    out = torch.empty_like(q)
    launcher(q, k, v, out, causal, q.shape[-1] ** -0.5)
    return out


def in_triton(tensors: Sequence[Tensor], causal: bool) -> dict[str, Entry]:
    """The kernel that runs on every card, whichever `ops` chooses on this one."""
    return {"Triton": partial(by_launcher, attention_forward, tensors, causal)}


def scores(n: int) -> Problem:
    q, k, v = tensors = [randn((16, n, 64)) for _ in range(3)]
    contenders: dict[str, Entry] = {
        "unfused": partial(attention_unfused, q, k, v),
        "simple kernel": partial(attention_flash, q, k, v),
    }
    return attending(tensors, None, contenders)


def ladder() -> Problem:
    tensors = inputs(4096, 64)
    q, k, v = (x.flatten(0, 1) for x in tensors)
    shape = tensors[0].shape
    contenders: dict[str, Entry] = {
        "unfused": lambda: attention_unfused(q, k, v, True).view(shape),
        "mask every tile": lambda: attention_flash(q, k, v, True).view(shape),
        "skip tiles": lambda: attention_window(q, k, v, 4096).view(shape),
    }
    for name, step in STEPS.items():
        contenders[name] = partial(lambda step: step(q, k, v).view(shape), step)
    contenders |= in_triton(tensors, True)
    contenders |= rivals(True, lambda attend: partial(attend, *tensors))
    return attending(tensors, 4096, contenders)


def sliding(window: int) -> Problem:
    q, k, v = tensors = inputs(TOKENS, 64)

    def seen(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
        return (key <= query) & (key > query - window)

    blocks = create_block_mask(seen, None, None, TOKENS, TOKENS, device="cuda")
    flex = torch.compile(flex_attention, dynamic=False)
    contenders: dict[str, Entry] = {
        "skip tiles": lambda: attention_window(q[0], k[0], v[0], window)[None],
        "FlexAttention": lambda: flex(q, k, v, block_mask=blocks),
    }
    return attending(tensors, window, contenders)


def forward(n: int, size: int, causal: bool, group: int = 1) -> Problem:
    tensors = inputs(n, size, group)
    contenders = in_triton(tensors, causal)
    contenders |= rivals(causal, lambda attend: partial(attend, *tensors), group)
    return attending(tensors, n if causal else None, contenders)


def backward(n: int, size: int, causal: bool, group: int = 1) -> Problem:
    q, k, v = tensors = [x.requires_grad_() for x in inputs(n, size, group)]
    out, grad = torch.empty_like(q), randn(q.shape)
    log_total = attention_forward(q, k, v, out, causal, size**-0.5)

    def portable() -> list[Tensor]:
        gradients = [torch.empty_like(x) for x in tensors]
        attention_backward(tensors, gradients, out, grad, log_total, causal, size**-0.5)
        return gradients

    def enter(attend: Attend) -> Entry:
        out = attend(*tensors)
        return partial(torch.autograd.grad, out, tensors, grad, retain_graph=True)

    contenders = {"Triton": portable, **rivals(causal, enter, group)}
    return attending(tensors, n if causal else None, contenders, grad)


def decoding() -> Problem:
    q, k, v = inputs(TOKENS, 128)
    tensors = [q[:, :, :1].contiguous(), k, v]
    contenders = rivals(False, lambda attend: partial(attend, *tensors))
    return attending(tensors, None, contenders)
