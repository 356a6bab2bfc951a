"""One matmul with block pointers, and its two ports."""

from functools import partial

import torch

from snippets.bench.suite import Case, Entry, Problem, Unavailable, randn
from snippets.kernels.block_pointers.old_form import HAS_BLOCK_POINTERS, matmul_old_form
from snippets.kernels.block_pointers.to_descriptors import matmul_to_descriptors
from snippets.kernels.block_pointers.to_pointers import matmul_to_pointers
from snippets.kernels.matmul.descriptors import matmul_descriptors

SIDE = 4096


def cases() -> list[Case]:
    return [Case("forms", f"{SIDE}³", forms, {"side": SIDE})]


def forms() -> Problem:
    a, b = randn((SIDE, SIDE)), randn((SIDE, SIDE))
    contenders: dict[str, Entry] = {
        "block pointers": partial(matmul_old_form, a, b),
        "plain pointers": partial(matmul_to_pointers, a, b),
        "descriptors, kernel-made": partial(matmul_to_descriptors, a, b),
        "descriptors, host-made": partial(matmul_descriptors, a, b),
        "cuBLAS": lambda: a @ b,
    }
    if not HAS_BLOCK_POINTERS:
        contenders["block pointers"] = Unavailable("Triton 3.9 removed them")
    tolerance = torch.finfo(a.dtype).eps / 2
    reference = lambda: a.float() @ b.float()
    return Problem(contenders, reference, tolerance, 3 * a.nbytes, 2 * SIDE**3)
