"""Matmul: the ladder from one element a program, then `ops` against cuBLAS."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from snippets import ops
from snippets.bench.suite import Case, Contender, Entry, Problem, randn
from snippets.kernels.matmul.autotuned import autotuned_kernel, matmul_autotuned
from snippets.kernels.matmul.choosing import LARGE
from snippets.kernels.matmul.descriptors import matmul_descriptors
from snippets.kernels.matmul.grouped import matmul_grouped
from snippets.kernels.matmul.one_element import matmul_one_element
from snippets.kernels.matmul.persistent import matmul_persistent
from snippets.kernels.matmul.shapes import Tiles
from snippets.kernels.matmul.tiled import matmul_tiled

Sizes = tuple[int, int, int]

SHAPES: list[Sizes] = [(2048,) * 3, (4096,) * 3, (8192,) * 3]
SHAPES += [(8192, 14336, 4096), (16384, 4096, 1024)]
AWKWARD = [(4095,) * 3, (16, 4096, 4096), (1536,) * 3, (3072,) * 3, (768, 768, 16384)]
ORDERS: list[Sizes] = [(2048,) * 3, (4096,) * 3, (16384, 4096, 1024)]
ORDERS += [(16384,) * 3, (4096, 65536, 4096)]


def cases() -> Iterator[Case]:
    def case(experiment: str, setup: Callable[[Sizes], Problem], sizes: Sizes) -> Case:
        label = f"{sizes[0]}³" if len(set(sizes)) == 1 else "×".join(map(str, sizes))
        params = dict(zip("MNK", sizes, strict=True))
        return Case(experiment, label, partial(setup, sizes), params)

    yield case("tiles", tile_sizes, (4096,) * 3)
    yield case("settings", settings, (4096,) * 3)
    yield case("ladder", ladder, (8192, 14336, 4096))
    yield from (case("order", order, sizes) for sizes in ORDERS)
    yield from (case("ops", operation, sizes) for sizes in SHAPES)
    yield from (case("awkward", operation, sizes) for sizes in AWKWARD)
    yield Case("awkward", "4096³, A transposed", partial(transposed, True))
    yield Case("awkward", "4096³, B transposed", partial(transposed, False))
    yield Case("awkward", "64 × 1024³", batched)


def operands(sizes: Sizes) -> tuple[Tensor, Tensor]:
    M, N, K = sizes
    return randn((M, K)), randn((K, N))


def multiplying(a: Tensor, b: Tensor, ours: dict[str, Entry]) -> Problem:
    results = a.numel() // a.shape[-1] * b.shape[-1]
    return Problem(
        ours | {"cuBLAS": lambda: a @ b},
        reference=lambda: a.float() @ b.float(),
        tolerance=torch.finfo(a.dtype).eps / 2,
        bytes=a.nbytes + b.nbytes + results * a.element_size(),
        flops=2 * results * a.shape[-1],
    )


def tile_sizes(sizes: Sizes) -> Problem:
    a, b = operands(sizes)
    ours: dict[str, Entry] = {"one element": partial(matmul_one_element, a, b)}
    for side in (16, 32, 64, 128):
        ours[f"{side} × {side}"] = partial(matmul_tiled, a, b, Tiles(side, side))
    return multiplying(a, b, ours)


def settings(sizes: Sizes) -> Problem:
    """One setting at a time, away from LARGE."""
    a, b = operands(sizes)
    changes = {f"{n} stages": {"stages": n} for n in (1, 2, 3, 4, 5)}
    changes |= {f"{n} warps": {"warps": n} for n in (4, 16)}
    changes |= {f"BLOCK_K {k}": {"k": k} for k in (16, 32)}
    ours: dict[str, Entry] = {
        name: partial(matmul_tiled, a, b, LARGE._replace(**change))
        for name, change in changes.items()
    }
    return multiplying(a, b, ours)


def ladder(sizes: Sizes) -> Problem:
    a, b = operands(sizes)

    def cost_of_tuning() -> dict[str, float]:
        """With every choice compiled already, so that only the timing is timed."""
        autotuned_kernel.cache.clear()
        start = time.perf_counter()
        matmul_autotuned(a, b)
        return {"seconds to tune": time.perf_counter() - start}

    tuned = partial(matmul_autotuned, a, b)
    ours: dict[str, Entry] = {
        "64 × 64 tiles": partial(matmul_tiled, a, b),
        "autotuned": Contender(tuned, measures=cost_of_tuning),
        "grouped": partial(matmul_grouped, a, b),
        "descriptors": partial(matmul_descriptors, a, b),
        "persistent": partial(matmul_persistent, a, b),
        "ops.matmul": partial(ops.matmul, a, b),
    }
    return multiplying(a, b, ours)


def order(sizes: Sizes) -> Problem:
    a, b = operands(sizes)
    grouped = partial(matmul_grouped, a, b)
    return multiplying(
        a, b, {"row-major": partial(grouped, group=1), "grouped": grouped}
    )


def through_ops(a: Tensor, b: Tensor) -> Problem:
    return multiplying(a, b, {"ops.matmul": partial(ops.matmul, a, b)})


def operation(sizes: Sizes) -> Problem:
    return through_ops(*operands(sizes))


def transposed(first: bool) -> Problem:
    a, b = operands((4096,) * 3)
    return through_ops(a.T, b) if first else through_ops(a, b.T)


def batched() -> Problem:
    return through_ops(randn((64, 1024, 1024)), randn((64, 1024, 1024)))
