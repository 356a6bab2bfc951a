"""Awkward shapes: each schedule where it should help, then the plan at every size."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from snippets import ops
from snippets.bench.suite import Case, Entry, Problem
from snippets.bench.suites.matmul import Sizes, multiplying, operands
from snippets.kernels.awkward.planned import matmul_planned
from snippets.kernels.awkward.planning import HOPPER_TILES
from snippets.kernels.awkward.split_k import matmul_split_k
from snippets.kernels.awkward.stream_k import matmul_stream_k
from snippets.kernels.awkward.strips import STRIP_TILES, matmul_strips
from snippets.kernels.matmul.any_strides import matmul_strided
from snippets.kernels.matmul.fused import matmul_fused
from snippets.kernels.matmul.shapes import Tiles

LARGE, SQUARE = HOPPER_TILES[:2]


def cases() -> Iterator[Case]:
    def case(experiment: str, ours: Callable, sizes: Sizes) -> Case:
        label = f"{sizes[0]}³" if len(set(sizes)) == 1 else "×".join(map(str, sizes))
        params = dict(zip("MNK", sizes, strict=True))
        return Case(experiment, label, partial(problem, ours, sizes), params)

    yield from (case("strips", strips, (n, n, n)) for n in (1536, 3072))
    yield case("split", split, (768, 768, 16384))
    yield from (case("stream", stream, (n, n, n)) for n in (1536, 2560, 3328, 5120))
    yield case("unaligned", unaligned, (4095,) * 3)
    yield from (case("sweep", sweep, (n, n, n)) for n in range(1024, 8193, 256))


def problem(
    ours: Callable[[Tensor, Tensor], dict[str, Entry]], sizes: Sizes
) -> Problem:
    a, b = operands(sizes)
    return multiplying(a, b, ours(a, b))


def whole_tiles(a: Tensor, b: Tensor, tiles: Tiles | None = None) -> Tensor:
    c = a.new_empty(1, len(a), b.shape[1])
    return matmul_fused(a[None], b[None], c, tiles=tiles)[0]


def strips(a: Tensor, b: Tensor) -> dict[str, Entry]:
    ways = [(whole_tiles, LARGE), (whole_tiles, SQUARE)]
    ways += [(matmul_strips, tiles) for tiles in STRIP_TILES]
    return {f"{t.m} × {t.n}": partial(matmul, a, b, t) for matmul, t in ways}


def split(a: Tensor, b: Tensor) -> dict[str, Entry]:
    ours: dict[str, Entry] = {"whole tiles": partial(whole_tiles, a, b, LARGE)}
    for n_parts in (2, 4, 7, 8):
        ours[f"{n_parts} parts"] = partial(matmul_split_k, a, b, n_parts, LARGE)
    return ours


def stream(a: Tensor, b: Tensor) -> dict[str, Entry]:
    return {
        "whole tiles": partial(whole_tiles, a, b, LARGE),
        "split-K": partial(matmul_split_k, a, b, 3, LARGE),
        "stream-K": partial(matmul_stream_k, a, b, LARGE),
    }


def unaligned(a: Tensor, b: Tensor) -> dict[str, Entry]:
    (M, K), N = a.shape, b.shape[1]

    def pointers() -> Tensor:
        return matmul_strided(a[None], b[None], a.new_empty(1, M, N))[0]

    def cublas_padded() -> Tensor:
        pad = torch.nn.functional.pad
        c = pad(a, (0, -K % 64)) @ pad(b, (0, -N % 64, 0, -K % 64))
        return c[:, :N].contiguous()

    return {
        "pointers": pointers,
        "padded": partial(matmul_planned, a, b),
        "cuBLAS, padded": cublas_padded,
    }


def sweep(a: Tensor, b: Tensor) -> dict[str, Entry]:
    return {
        "whole tiles": partial(whole_tiles, a, b),
        "ops.matmul": partial(ops.matmul, a, b),
    }
