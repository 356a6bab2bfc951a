"""One to sixteen rows times the weights of Llama 3's 8B shape, and one of its 1B."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch.nn import functional

from snippets import ops
from snippets.bench.suite import Case, Entry, Problem, randn
from snippets.kernels.decoding.few_rows import few_rows
from snippets.kernels.decoding.one_row import one_row
from snippets.kernels.matmul.fused import matmul_fused

# Each is (outputs, inputs).
WEIGHTS = {
    "mix": (4096, 4096),
    "qkv": (6144, 4096),
    "down": (4096, 14336),
    "gate and up": (28672, 4096),
    "logits": (128256, 4096),
    "down, 1B": (2048, 8192),
}


def cases() -> Iterator[Case]:
    for M in (1, 4, 16, 64, 256, 1024, 4096):
        yield Case("rows", str(M), partial(by_cublas, M), {"rows": M})
    for experiment, M in {"one row": 1, "four rows": 4, "sixteen rows": 16}.items():
        for label, (N, K) in WEIGHTS.items():
            yield Case(experiment, label, partial(ladder, M, N, K), {"N": N, "K": K})


def product(x: torch.Tensor, weight: torch.Tensor, **others: Entry) -> Problem:
    (M, K), N = x.shape, len(weight)
    return Problem(
        {**others, "cuBLAS": partial(functional.linear, x, weight)},
        reference=lambda: x.float() @ weight.float().T,
        tolerance=torch.finfo(x.dtype).eps,
        bytes=x.nbytes + weight.nbytes + M * N * x.element_size(),
        flops=2 * M * N * K,
    )


def by_cublas(M: int) -> Problem:
    N, K = WEIGHTS["gate and up"]
    return product(randn((M, K)), randn((N, K)) / K**0.5)


def square_tile(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    out = x.new_empty(1, len(x), len(weight))
    return matmul_fused(x[None], weight[None].mT, out)[0]


def ladder(M: int, N: int, K: int) -> Problem:
    x, weight = randn((M, K)), randn((N, K)) / K**0.5
    steps: dict[str, Callable] = {
        "square tile": square_tile,
        **({"multiply and sum": one_row} if M == 1 else {}),
        "weight on the left": few_rows,
        "ops.linear": ops.linear,
    }
    contenders = {name: partial(step, x, weight) for name, step in steps.items()}
    return product(x, weight, **contenders)
