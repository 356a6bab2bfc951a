"""`ops.sum`."""

from collections.abc import Sequence

import torch

from snippets.kernels.basics.fill import fill
from snippets.ops import _sum_plans, checks
from snippets.ops.defining import Saved, operation, operator
from snippets.ops.layout import flattened


@operation()
def sum(
    x: torch.Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False
) -> torch.Tensor:
    """The sum over one dimension, or several; over all of them for None or `()`.

    With `keepdim`, each summed dimension stays, with a size of 1. The sum is taken in
    float32 and rounded once. On one card, the same shape and strides always give the
    same order of additions, and so the same bits.
    """
    checks.tensor("x", x)
    given = [] if dim is None else dim if isinstance(dim, tuple | list) else [dim]
    dims = [checks.dim("dim", one, x) for one in given]
    if len(set(dims)) < len(dims):
        raise ValueError(f"dim must name each dimension at most once, not {dim}")
    checks.flag("keepdim", keepdim)
    dims = [d for d in range(x.dim()) if d in dims or not dims]
    out = _operator(x, dims)
    return out.view(_with_ones(x.shape, dims)) if keepdim else out


def _with_ones(shape: torch.Size, dims: list[int]) -> list[int]:
    return [1 if dim in dims else size for dim, size in enumerate(shape)]


def _empty_sum(x: torch.Tensor, dims: list[int]) -> torch.Tensor:
    return x.new_empty([size for dim, size in enumerate(x.shape) if dim not in dims])


def _only(x: torch.Tensor, dims: list[int]) -> torch.Tensor:
    """The view of `x` that runs along `dims`, at index 0 of the others."""
    return x.as_strided([x.size(d) for d in dims], [x.stride(d) for d in dims])


def launch(x: torch.Tensor, dims: list[int]) -> torch.Tensor:
    """Put the kept dimensions before the summed ones, merging what can be merged."""
    out = _empty_sum(x, dims)
    if x.numel() == 0:
        return fill(out, 0) if out.numel() else out
    kept = [dim for dim in range(x.dim()) if dim not in dims]
    rows, flat_out = flattened(_only(x, kept), out)
    (cols,) = flattened(_only(x, dims))
    x = x.as_strided(rows.shape + cols.shape, rows.stride() + cols.stride())
    _sum_plans.reduce(x, flat_out)
    return out


def _save(out: torch.Tensor, x: torch.Tensor, dims: list[int]) -> Saved:
    return [], [x.shape, dims]


def _backward(
    grad: torch.Tensor, shape: torch.Size, dims: list[int]
) -> tuple[torch.Tensor]:
    # Every term gets the gradient of its sum: a view with stride 0, and no kernel.
    return (grad.view(_with_ones(shape, dims)).expand(shape),)


_operator = operator("sum", launch, _empty_sum, _save, _backward)
