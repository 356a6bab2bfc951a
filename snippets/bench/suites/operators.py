"""What each layer between Python and a kernel costs a call."""

import itertools
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from snippets import ops
from snippets.bench.suite import Case, Contender, Entry, Problem, randn
from snippets.kernels.activations.backward import SiLUFunction
from snippets.kernels.activations.forward import activate
from snippets.kernels.activations.functions import silu
from snippets.kernels.operators.kept import kept_silu
from snippets.kernels.operators.opaque import opaque_silu
from snippets.kernels.operators.registered import registered_silu
from snippets.kernels.operators.transparent import transparent_silu
from snippets.ops import recording

# Calls in a row, so that entering a compiled function is shared out as in a model.
CHAIN = 20

Silu = Callable[[Tensor], Tensor]


def cases() -> list[Case]:
    return [
        Case("layers", "one call", layers),
        Case("first calls", "one call", first_calls),
        Case("passes", "forward and backward", passes),
        Case("chain", f"{CHAIN} calls", chain, {"calls": CHAIN}),
    ]


def of_silu(x: Tensor, contenders: dict[str, Entry]) -> Problem:
    return Problem(contenders, lambda: functional.silu(x.double()), 1e-6, 2 * x.nbytes)


def layers() -> Problem:
    x = randn(1024, torch.float32)
    ways: dict[str, Silu] = {
        "triton_op": transparent_silu,
        "custom_op": opaque_silu,
        "Library": registered_silu,
        "launcher": lambda x: activate(x, silu),
        "kept kernel": kept_silu,
        "ops.silu": ops.silu,
        "PyTorch": functional.silu,
    }
    contenders: dict[str, Entry] = {
        name: Contender(partial(way, x), "wall") for name, way in ways.items()
    }
    contenders["ops.silu, CUDA graph"] = Contender(partial(ops.silu, x), "graph")
    return of_silu(x, contenders)


def first_calls() -> Problem:
    x, strides = randn((1, 1024), torch.float32), itertools.count(2048)
    record = partial(recording.record, vars(ops.silu)["__wrapped__"], (x,), {})
    contenders: dict[str, Entry] = {
        # The one row is the same at any stride, and each stride is a new signature.
        "as written": Contender(
            lambda: ops.silu(x.as_strided(x.shape, (next(strides), 1))), "wall"
        ),
        "recorded": Contender(
            lambda: record()[0],
            "wall",
            texts=lambda: {"replay": str(record()[1].__doc__)},
        ),
        "replayed": Contender(partial(ops.silu, x), "wall"),
    }
    return of_silu(x, contenders)


def passes() -> Problem:
    x, grad = randn(1024, torch.float32).requires_grad_(), randn(1024, torch.float32)

    def both(way: Silu, x: Tensor, grad: Tensor) -> tuple[Tensor, ...]:
        return torch.autograd.grad(way(x), x, grad)

    ways: dict[str, Silu] = {
        "custom_op": opaque_silu,
        "autograd.Function": SiLUFunction.apply,
        "ops.silu": ops.silu,
        "PyTorch": functional.silu,
    }
    contenders: dict[str, Entry] = {
        name: Contender(partial(both, way, x, grad), "wall")
        for name, way in ways.items()
    }
    reference = lambda: both(functional.silu, x.double(), grad.double())
    return Problem(contenders, reference, 1e-6, 5 * x.nbytes)


def repeated(operator: Silu, x: Tensor) -> Tensor:
    for _ in range(CHAIN):
        x = operator(x)
    return x


def chain() -> Problem:
    x, compiled = randn(1024, torch.float32), torch.compile(repeated, fullgraph=True)
    contenders: dict[str, Entry] = {}
    ways: dict[str, Silu] = {
        "custom_op": opaque_silu,
        "triton_op": transparent_silu,
        "ops.silu": ops.silu,
    }
    for name, way in ways.items():
        contenders[name] = Contender(partial(repeated, way, x), "wall")
        contenders[f"{name}, compiled"] = Contender(partial(compiled, way, x), "wall")
    contenders["custom_op, CUDA graph"] = Contender(
        partial(repeated, opaque_silu, x), "graph"
    )
    reference = partial(repeated, functional.silu, x.double())
    return Problem(contenders, reference, 1e-5, CHAIN * 8192)
