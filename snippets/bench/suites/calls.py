"""Every operation as its caller sees it: on small tensors, and under `do_bench`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from snippets import ops
from snippets.bench.suite import (
    Case,
    Contender,
    Entry,
    Problem,
    Unavailable,
    as_contender,
    randn,
)
from snippets.bench.suites import cross_entropy, matmul, norms

SIDE = 64
MATRIX, VECTOR, HEADS = (SIDE, SIDE), (SIDE,), (1, 4, SIDE, SIDE)


class Pair(NamedTuple):
    """Ours and PyTorch's, and their arguments: a tuple is the shape of a tensor."""

    ours: Callable[..., Tensor]
    theirs: Callable[..., Tensor]
    arguments: Sequence[Any] = (MATRIX,)


def classes() -> Tensor:
    return torch.randint(SIDE, VECTOR, device="cuda")


PAIRS = {
    "add": Pair(ops.add, torch.add, [MATRIX, MATRIX]),
    "fill": Pair(ops.fill, Tensor.fill_, [MATRIX, 1.5]),
    "transpose": Pair(ops.transpose, lambda x: x.T.contiguous()),
    "relu": Pair(ops.relu, torch.relu),
    "gelu": Pair(ops.gelu, functional.gelu),
    "silu": Pair(ops.silu, functional.silu),
    "mish": Pair(ops.mish, functional.mish),
    "sum": Pair(ops.sum, torch.sum, [MATRIX, 1]),
    "softmax": Pair(ops.softmax, torch.softmax, [MATRIX, -1]),
    "layer_norm": Pair(
        ops.layer_norm, functional.layer_norm, [MATRIX, [SIDE], VECTOR, VECTOR]
    ),
    "rms_norm": Pair(ops.rms_norm, functional.rms_norm, [MATRIX, [SIDE], VECTOR, 1e-5]),
    "cross_entropy": Pair(
        ops.cross_entropy, functional.cross_entropy, [MATRIX, classes]
    ),
    "matmul": Pair(ops.matmul, torch.matmul, [MATRIX, MATRIX]),
    "linear": Pair(ops.linear, functional.linear, [MATRIX, MATRIX, VECTOR]),
    "attention": Pair(
        ops.attention, functional.scaled_dot_product_attention, [HEADS] * 3
    ),
}

# Cases of other suites, whose kernels are short beside the Python that could hide them.
UNDER_DO_BENCH: dict[str, Callable[[], Problem]] = {
    "matmul, 2048³": partial(matmul.operation, (2048,) * 3),
    "rms_norm, 32768 × 4096": partial(norms.training, "rms_norm", 4096, n_rows=32768),
    "cross_entropy, 2048 × 128256": partial(
        cross_entropy.training, 128256, n_rows=2048
    ),
}


def cases() -> Iterator[Case]:
    for experiment, backward in {"forward": False, "both passes": True}.items():
        for name in PAIRS:
            yield Case(experiment, name, partial(small, name, backward))
    for label, setup in UNDER_DO_BENCH.items():
        yield Case("do_bench", label, partial(under_do_bench, setup))


def made(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return randn(argument)
    return argument() if callable(argument) else argument


def is_float(x: Any) -> bool:
    return isinstance(x, Tensor) and x.is_floating_point()


def both_passes(function: Callable[..., Tensor], args: list, grad: Tensor) -> Callable:
    leaves = [x.requires_grad_() for x in args if is_float(x)]

    def run() -> tuple[Tensor, ...]:
        out = function(*args)
        return out, *torch.autograd.grad(out, leaves, grad)

    return run


def small(name: str, backward: bool) -> Problem:
    ours, theirs, arguments = PAIRS[name]
    args = [made(one) for one in arguments]
    exact = [x.double() if is_float(x) else x for x in args]
    out = theirs(*exact)
    runs: list[Callable] = [partial(ours, *args), partial(theirs, *args), lambda: out]
    if backward:
        if name == "fill":  # a leaf cannot be filled, so both fill a copy of it
            ours = lambda x, value: ops.fill(x.clone(), value)
            theirs = lambda x, value: x.clone().fill_(value)
        grad = randn(out.shape)
        runs = [both_passes(function, args, grad) for function in (ours, theirs)]
        runs.append(both_passes(theirs, exact, grad.double()))
    contenders = {
        "ops": Contender(runs[0], "wall"),
        "PyTorch": Contender(runs[1], "wall"),
    }
    moved = sum(x.nbytes for x in args if is_float(x)) + 2 * out.numel()
    tolerance = 2 * torch.finfo(args[0].dtype).eps
    return Problem(contenders, runs[2], tolerance, moved * (1 + backward))


def under_do_bench(setup: Callable[[], Problem]) -> Problem:
    def timed(entry: Entry) -> Entry:
        if isinstance(entry, Unavailable):
            return entry
        return replace(as_contender(entry), clock="do_bench")

    problem = setup()
    contenders = {name: timed(entry) for name, entry in problem.contenders.items()}
    return replace(problem, contenders=contenders)
