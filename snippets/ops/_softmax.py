"""`ops.softmax`."""

import torch

from snippets import runtime
from snippets.kernels.softmax.strided import softmax_strided, softmax_strided_backward
from snippets.ops import _softmax_plans, checks
from snippets.ops._row_views import row_views
from snippets.ops.defining import Saved, operation, operator

STRIDED_TILE = 16384 if runtime.INTERPRETED else 4096


@operation()
def softmax(x: torch.Tensor, dim: int = -1) -> torch.Tensor:
    """`torch.softmax(x, dim)`: a contiguous result, computed in float32.

    `dim` may be any dimension, of any length. The maximum is subtracted first, so large
    inputs do not overflow. An input of `-inf` gets probability 0, and a row that holds
    nothing else gives NaN, as in PyTorch.
    """
    checks.tensor("x", x)
    return _operator(x, checks.dim("dim", dim, x))


def _empty_result(x: torch.Tensor, *_: object) -> torch.Tensor:
    return x.new_empty(x.shape)


def _along(dim: int, *tensors: torch.Tensor) -> list[torch.Tensor]:
    return row_views(*(torch.atleast_1d(x).movedim(dim, -1) for x in tensors))


def _in_rows(dim: int, x: torch.Tensor) -> bool:
    """Whether `x` is a contiguous matrix with `dim` along its rows."""
    return x.is_contiguous() and x.shape[dim + 1 :].numel() == 1


def launch(x: torch.Tensor, dim: int) -> torch.Tensor:
    """A kernel chosen by the width for contiguous rows, or else the strided one."""
    if x.numel() == 0:
        return _empty_result(x)
    if _in_rows(dim, x):
        return _softmax_plans.forward(*_along(dim, x)).view(x.shape)
    out = _empty_result(x)
    x_rows, out_rows = _along(dim, x, out)
    softmax_strided(x_rows, out_rows, STRIDED_TILE)
    return out


def launch_backward(y: torch.Tensor, dy: torch.Tensor, dim: int) -> torch.Tensor:
    """The gradient of x, from the result and its gradient."""
    if y.numel() == 0:
        return _empty_result(y)
    if _in_rows(dim, y) and _in_rows(dim, dy):
        return _softmax_plans.backward(*_along(dim, y, dy)).view(y.shape)
    dx = _empty_result(y)
    y_rows, dy_rows, dx_rows = _along(dim, y, dy, dx)
    softmax_strided_backward(y_rows, dy_rows, dx_rows, STRIDED_TILE)
    return dx


# --8<-- [start:definition]
def _save(y: torch.Tensor, x: torch.Tensor, dim: int) -> Saved:
    return [y], [dim]


def _backward(dy: torch.Tensor, y: torch.Tensor, dim: int) -> tuple[torch.Tensor]:
    return (_gradient(y, dy, dim),)


_operator = operator("softmax", launch, _empty_result, _save, _backward)
_gradient = operator("softmax_backward", launch_backward, _empty_result)
# --8<-- [end:definition]
