"""Sums of 2^28 elements: each step of the ladder, then `ops.sum` at every shape."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from snippets import ops
from snippets.bench import peers
from snippets.bench.suite import Case, Contender, Entry, Problem, randn
from snippets.kernels.reductions.atomics import sum_atomics
from snippets.kernels.reductions.looped import sum_looped
from snippets.kernels.reductions.one_block import sum_one_block
from snippets.kernels.reductions.tiled import sum_tiled
from snippets.kernels.reductions.two_passes import sum_two_passes

N = 2**28
REPEATS = 100

WIDTHS = [2, 3, 7, 8, 17, 33, 64, 100, 255, 512, 1000, 2048, 4096, 4097, 16384, 50257]
WIDTHS += [2**17, 2**19 + 1, 2**21, 2**25, 2**26 + 1, 2**28]
# torch.compile tunes itself for seconds at each shape, so it runs at some of them.
COMPILED = {1: [3, 17, 64, 255, 1000, 4096, 50257, 2**21, 2**25], 0: [64, 4096, 50257]}
# A shape, a view of it, and the dimensions to sum.
VIEWS: dict[str, tuple[tuple[int, ...], Callable, tuple[int, ...]]] = {
    "the middle of three": ((64, 2048, 1024), lambda x: x, (1,)),
    "all but the channels": ((128, 256, 64, 64), lambda x: x, (0, 2, 3)),
    "permuted": ((256, 512, 1024), lambda x: x.permute(2, 0, 1), (1,)),
    "half of each row": ((65536, 4096), lambda x: x[:, :2048], (1,)),
}


def cases() -> Iterator[Case]:
    for width in (4**power for power in range(2, 13)):
        yield Case("ladder", str(width), partial(ladder, width), {"columns": width})
    yield Case("columns", "4096", columns)
    for n_parts in (2**power for power in range(13)):
        yield Case("split", str(n_parts), partial(split, n_parts), {"parts": n_parts})
    yield Case("determinism", "8 rows", determinism, {"runs": REPEATS})
    for experiment, dim in [("rows", 1), ("dim 0", 0)]:
        for width in WIDTHS[: None if dim else -1]:
            setup = partial(operation, width, dim)
            yield Case(experiment, str(width), setup, {"columns": width})
    for label in VIEWS:
        yield Case("views", label, partial(view, label))


def matrix(width: int) -> torch.Tensor:
    return randn((-(-N // width), width))


def summing(
    x: torch.Tensor,
    dim: int | tuple[int, ...],
    contenders: dict[str, Entry],
    dtype: torch.dtype | None = None,
) -> Problem:
    """`dtype` is that of the result, where it is not that of `x`."""
    result = torch.empty_like(x, device="meta", dtype=dtype).sum(dim)
    return Problem(
        contenders,
        reference=lambda: x.sum(dim, dtype=torch.float64),
        tolerance=max(torch.finfo(result.dtype).eps / 2, 1e-4),
        bytes=x.nbytes + result.nbytes,
    )


def ladder(width: int) -> Problem:
    x = matrix(width)
    contenders: dict[str, Entry] = {
        "looped": lambda: sum_looped(x),
        "tiled": lambda: sum_tiled(x),
    }
    if width <= 65536:
        contenders["one block"] = lambda: sum_one_block(x)
    return summing(x, 1, contenders)


def columns() -> Problem:
    x = matrix(4096)
    contenders: dict[str, Entry] = {
        "looped": lambda: sum_looped(x.T),
        "tiles of 16 columns": lambda: sum_tiled(x.T, 16, 512),
        "tiles of 256 columns": lambda: sum_tiled(x.T, 256, 32),
        "ops.sum": lambda: ops.sum(x, 0),
    }
    return summing(x, 0, contenders)


def split(n_parts: int) -> Problem:
    x = matrix(N // 8)
    contenders: dict[str, Entry] = {
        "two passes": lambda: sum_two_passes(x, n_parts),
        "atomics": lambda: sum_atomics(x, n_parts),
    }
    return summing(x, 1, contenders, torch.float32)


def differences(run: Callable[[], torch.Tensor]) -> dict[str, float]:
    """How the results of the same call on the same data differ from one another."""
    results = torch.stack([run() for _ in range(REPEATS)]).double()
    gaps = results.amax(0) - results.amin(0)
    return {
        "distinct results": len(results.unique(dim=0)),
        "widest gap": gaps.max().item(),
        "typical sum": results.abs().mean().item(),
    }


def determinism() -> Problem:
    x = randn((8, N // 8), torch.float32)
    runs = {
        "two passes": lambda: sum_two_passes(x),
        "atomics": lambda: sum_atomics(x),
        "ops.sum": lambda: ops.sum(x, 1),
        "PyTorch": lambda: x.sum(1),
    }
    contenders: dict[str, Entry] = {
        name: Contender(run, measures=partial(differences, run))
        for name, run in runs.items()
    }
    return summing(x, 1, contenders)


def operation(width: int, dim: int) -> Problem:
    x = matrix(width)
    contenders: dict[str, Entry] = {
        "ops.sum": lambda: ops.sum(x, dim),
        "PyTorch": lambda: x.sum(dim),
    }
    if width in COMPILED[dim]:
        compiled = peers.compiled(lambda x: x.sum(dim))
        contenders["torch.compile"] = lambda: compiled(x)
    return summing(x, dim, contenders)


def view(label: str) -> Problem:
    shape, make_view, dims = VIEWS[label]
    x = make_view(randn(shape))
    contenders: dict[str, Entry] = {
        "ops.sum": lambda: ops.sum(x, dims),
        "PyTorch": lambda: x.sum(dims),
    }
    return summing(x, dims, contenders)
