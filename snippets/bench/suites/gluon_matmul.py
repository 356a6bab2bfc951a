"""A Gluon matmul, one idea at a time, beside the Triton kernels and cuBLAS."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F

from snippets.bench.suite import Case, Entry, Problem, SkipCaseError, randn
from snippets.kernels.awkward import strips as in_triton
from snippets.kernels.gluon_matmul.in_flight import matmul_in_flight
from snippets.kernels.gluon_matmul.one_slot import matmul_one_slot
from snippets.kernels.gluon_matmul.ring import matmul_ring
from snippets.kernels.gluon_matmul.specialised import matmul_specialised
from snippets.kernels.gluon_matmul.strips import matmul_strips
from snippets.kernels.gluon_matmul.turns import matmul_turns
from snippets.kernels.hopper import is_hopper
from snippets.kernels.matmul.choosing import LARGE
from snippets.kernels.matmul.descriptors import matmul_descriptors
from snippets.kernels.matmul.epilogues import lean_gelu_tanh
from snippets.kernels.matmul.fused import matmul_fused
from snippets.kernels.matmul.persistent import matmul_persistent

Sizes = tuple[int, int, int]

LADDER = (8192, 14336, 4096)
SHAPES: list[Sizes] = [(2048,) * 3, (4096,) * 3, (8192,) * 3, (16384, 4096, 1024)]
# The tokens of a batch of GPT-2, and the width of its widest layer.
TOKENS, FEATURES = 16384, 3072


def cases() -> Iterator[Case]:
    yield Case("ladder", label(LADDER), ladder, dict(zip("MNK", LADDER, strict=True)))
    for sizes in SHAPES:
        yield Case("shapes", label(sizes), partial(top_step, sizes))
    yield Case("shapes", "4096³, B transposed", transposed)
    for n, width in [(1536, 144), (3072, 192)]:
        yield Case("strips", f"{n}³", partial(in_strips, n, width))
    for K in (256, 768, 4096):
        yield Case("turns", f"K = {K}", partial(in_turns, K), {"K": K})
    yield Case("turns", "K = 768, GELU", with_gelu)


def label(sizes: Sizes) -> str:
    return f"{sizes[0]}³" if len(set(sizes)) == 1 else "×".join(map(str, sizes))


def operands(sizes: Sizes) -> tuple[torch.Tensor, torch.Tensor]:
    if not is_hopper():
        raise SkipCaseError("these kernels need a Hopper GPU")
    M, N, K = sizes
    return randn((M, K)), randn((K, N))


def multiplying(a: torch.Tensor, b: torch.Tensor, ours: dict[str, Entry]) -> Problem:
    (M, K), N = a.shape, b.shape[1]
    return Problem(
        ours | {"cuBLAS": lambda: a @ b},
        reference=lambda: a.float() @ b.float(),
        tolerance=torch.finfo(a.dtype).eps / 2,
        bytes=a.nbytes + b.nbytes + M * N * a.element_size(),
        flops=2 * M * N * K,
    )


def ladder() -> Problem:
    a, b = operands(LADDER)
    ours: dict[str, Entry] = {
        "one slot": partial(matmul_one_slot, a, b),
        "ring": partial(matmul_ring, a, b),
        "in flight": partial(matmul_in_flight, a, b),
        "specialised, 3 slots": partial(matmul_specialised, a, b, stages=3),
        "specialised": partial(matmul_specialised, a, b),
        "Triton, 1 stage": partial(matmul_descriptors, a, b, LARGE._replace(stages=1)),
        "Triton, 3 stages": partial(matmul_descriptors, a, b),
        "Triton, persistent": partial(matmul_persistent, a, b),
    }
    return multiplying(a, b, ours)


def top_step(sizes: Sizes) -> Problem:
    a, b = operands(sizes)
    ours: dict[str, Entry] = {
        "specialised": partial(matmul_specialised, a, b),
        "Triton, persistent": partial(matmul_persistent, a, b),
    }
    return multiplying(a, b, ours)


def transposed() -> Problem:
    a, weight = operands((4096,) * 3)
    ours: dict[str, Entry] = {"specialised": partial(matmul_specialised, a, weight.T)}
    return multiplying(a, weight.T, ours)


def in_triton_whole(a: torch.Tensor, b: torch.Tensor, **epilogue: Any) -> torch.Tensor:
    c = a.new_empty(1, len(a), b.shape[1])
    return matmul_fused(a[None], b[None], c, **epilogue)[0]


def in_strips(n: int, width: int) -> Problem:
    a, b = operands((n, n, n))
    ours: dict[str, Entry] = {
        "Triton, whole tiles": partial(in_triton_whole, a, b),
        "Triton, strips": partial(in_triton.matmul_strips, a, b),
        "Gluon, strips": partial(matmul_strips, a, b, width),
    }
    return multiplying(a, b, ours)


def in_turns(K: int) -> Problem:
    a, b = operands((TOKENS, FEATURES, K))
    ours: dict[str, Entry] = {
        "Triton": partial(in_triton_whole, a, b),
        "turns": partial(matmul_turns, a, b),
    }
    return multiplying(a, b, ours)


def with_gelu() -> Problem:
    """As in training, where the activation's input is written too."""
    a, b = operands((TOKENS, FEATURES, 768))
    b, bias, before = b / 16, randn(FEATURES), a.new_empty(TOKENS, FEATURES)
    epilogue = {"bias": bias, "activation": lean_gelu_tanh, "before": before}
    gelu = partial(F.gelu, approximate="tanh")
    contenders: dict[str, Entry] = {
        "Triton": partial(in_triton_whole, a, b, **epilogue),
        "turns": partial(matmul_turns, a, b, **epilogue),
        "cuBLAS": lambda: gelu(torch.addmm(bias, a, b)),
        "cuBLASLt, one output": partial(
            torch._addmm_activation, bias, a, b, use_gelu=True
        ),
    }
    return replace(
        multiplying(a, b, {}),
        contenders=contenders,
        reference=lambda: gelu(a.float() @ b.float() + bias),
        tolerance=torch.finfo(a.dtype).eps,
    )
