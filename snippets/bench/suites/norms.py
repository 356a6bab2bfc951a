"""LayerNorm and RMSNorm: both ladders, then `ops` against its peers at every width."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import ModuleType

import torch
from torch import Tensor
from torch.nn import functional

from snippets import ops
from snippets.bench import peers
from snippets.bench.suite import Case, Contender, Entry, Problem, Unavailable, randn
from snippets.kernels.norms.arguments import WIDEST_BLOCK
from snippets.kernels.norms.backward_atomic import backward_atomic
from snippets.kernels.norms.backward_fused import backward_fused
from snippets.kernels.norms.backward_two_sweeps import backward_two_sweeps
from snippets.kernels.norms.long_rows import norm_long
from snippets.kernels.norms.one_row import layer_norm_one_row
from snippets.kernels.norms.row_tiles import norm_tiles

ELEMENTS, EPS = 2**28, 1e-5
WIDTHS = [32, 128, 197, 768, 1001, 2048, 2111, 4096, 4099, 5120, 8192, 12288, 16384]
WIDTHS += [32768, 50257, 65536, 262144, 2**22]
# Tuning takes torch.compile seconds for each shape.
COMPILED_WIDTHS = [128, 768, 4096, 4099, 16384, 65536]
LIGER_WIDEST = 65536

# Takes x and the weight, and for LayerNorm the bias.
Norm = Callable[..., Tensor]
OURS: dict[str, Norm] = {"layer_norm": ops.layer_norm, "rms_norm": ops.rms_norm}


def cases() -> Iterator[Case]:
    def case(experiment: str, setup: Callable[[int], Problem], width: int) -> Case:
        return Case(experiment, str(width), partial(setup, width), {"columns": width})

    for width in (32, 4096, 65536):
        yield case("forward ladder", forward_ladder, width)
    for width in (768, 4096):
        yield case("backward ladder", backward_ladder, width)
    for name in ("layer_norm", "rms_norm"):
        for width in WIDTHS:
            yield case(f"{name} forward", partial(forward, name), width)
        for width in WIDTHS:
            yield case(f"{name} training", partial(training, name), width)


def inputs(name: str, width: int, n_rows: int | None = None) -> list[Tensor]:
    vectors = [randn(width) for _ in range(2 if name == "layer_norm" else 1)]
    return [randn((n_rows or ELEMENTS // width, width)), *vectors]


def over_rows(function: Callable[..., Tensor]) -> Norm:
    return lambda x, *vectors: function(x, x.shape[1:], *vectors, eps=EPS)


def exact(name: str, tensors: Sequence[Tensor], grad: Tensor | None) -> list[Tensor]:
    """The output, then any gradients, in float64 and a few rows at a time."""
    x, norm = tensors[0], over_rows(getattr(functional, name))
    vectors = [v.detach().double().requires_grad_() for v in tensors[1:]]
    sums = [torch.zeros_like(v) for v in vectors]
    out, dx = x.new_empty(2, *x.shape, dtype=torch.float32)
    for rows in torch.arange(len(x), device=x.device).chunk(8):
        part = x.detach()[rows].double().requires_grad_()
        result = norm(part, *vectors)
        out[rows] = result.detach().float()
        if grad is not None:
            d_part, *more = torch.autograd.grad(
                result, [part, *vectors], grad[rows].double()
            )
            dx[rows] = d_part.float()
            sums = [total + one for total, one in zip(sums, more, strict=True)]
    return [out] if grad is None else [out, dx, *sums]


def tolerance(x: Tensor) -> float:
    return torch.finfo(x.dtype).eps


def unfused(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    centred = x - x.mean(1, keepdim=True)
    variance = (centred * centred).mean(1, keepdim=True)
    return centred * torch.rsqrt(variance + EPS) * weight + bias


def forward_ladder(width: int) -> Problem:
    x, weight, bias = tensors = inputs("layer_norm", width)
    in_registers: dict[str, Entry] = {
        "one row": lambda: layer_norm_one_row(x, weight, bias),
        "row tiles": lambda: norm_tiles(x, weight, bias, EPS, True)[0],
    }
    if width > WIDEST_BLOCK:
        too_wide = Unavailable("the row does not fit one block")
        in_registers = dict.fromkeys(in_registers, too_wide)
    contenders: dict[str, Entry] = {"unfused": partial(unfused, *tensors)}
    contenders |= in_registers
    if width >= 4096:
        contenders["long rows"] = lambda: norm_long(x, weight, bias, EPS, True)[0]
    reference = partial(exact, "layer_norm", tensors, None)
    return Problem(
        contenders, reference, tolerance(x), 2 * x.nbytes, count_launches=True
    )


def backward_ladder(width: int) -> Problem:
    x, weight, bias = tensors = inputs("layer_norm", width)
    grad = randn(x.shape)
    _, mean, rstd = norm_long(x, weight, bias, EPS, True)
    assert mean is not None
    saved = (grad, x, weight, mean, rstd, weight.dtype, bias.dtype)
    contenders: dict[str, Entry] = {
        "atomics": partial(backward_atomic, grad, x, weight, mean, rstd),
        "two sweeps": partial(backward_two_sweeps, *saved),
        "one sweep": partial(backward_fused, *saved, stages=1),
        "one sweep, pipelined": partial(backward_fused, *saved),
    }
    reference = lambda: exact("layer_norm", tensors, grad)[1:]
    return Problem(contenders, reference, tolerance(x), 3 * x.nbytes)


def rivals(name: str, width: int, enter: Callable[[Norm], Entry]) -> dict[str, Entry]:
    def liger(library: ModuleType) -> Entry:
        if width > LIGER_WIDEST:
            return Unavailable(f"Liger refuses more than {LIGER_WIDEST:,} columns")
        if name == "layer_norm":
            return enter(partial(library.liger_layer_norm, eps=EPS))
        return enter(partial(library.liger_rms_norm, eps=EPS, in_place=False))

    eager = over_rows(getattr(functional, name))
    entries = {f"ops.{name}": enter(over_rows(OURS[name])), "PyTorch": enter(eager)}
    if width in COMPILED_WIDTHS:
        entries["torch.compile"] = enter(peers.compiled(eager))
    return entries | {"Liger": peers.liger(liger)}


def forward(name: str, width: int) -> Problem:
    tensors = inputs(name, width)
    contenders = rivals(name, width, lambda norm: partial(norm, *tensors))
    x, reference = tensors[0], partial(exact, name, tensors, None)
    return Problem(contenders, reference, tolerance(x), 2 * x.nbytes)


def training(name: str, width: int, n_rows: int | None = None) -> Problem:
    """Forward reads x and writes the output; backward reads x and grad, writes dx."""
    tensors = [tensor.requires_grad_() for tensor in inputs(name, width, n_rows)]
    x, grad = tensors[0], randn(tensors[0].shape)

    def both_passes(norm: Norm) -> list[Tensor]:
        out = norm(*tensors)
        return [out.detach(), *torch.autograd.grad(out, tensors, grad)]

    contenders = rivals(name, width, lambda norm: Contender(partial(both_passes, norm)))
    reference = partial(exact, name, tensors, grad)
    return Problem(contenders, reference, tolerance(x), 5 * x.nbytes)
