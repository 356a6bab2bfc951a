"""`ops.fill`."""

import math
from typing import Any

import torch

from snippets.kernels.basics.fill import fill as fill_plain
from snippets.kernels.strides.elementwise import fill_strided
from snippets.ops import checks
from snippets.ops.defining import operation, operator
from snippets.ops.launching import ELEMENTWISE_BLOCK
from snippets.ops.layout import flattened, is_plain

WORTH_TWO_LAUNCHES = 2**20


@operation()
def fill(x: torch.Tensor, value: float) -> torch.Tensor:
    """Set every element of `x` to `value` in place, and return `x`. Takes int32 too.

    `value` must be within the range of the dtype; a float tensor also takes NaN and
    infinity. Filling a view changes only the elements that it shows. As in PyTorch, a
    leaf that requires grad can be filled only under `torch.no_grad()`.
    """
    checks.tensor("x", x, checks.FLOATS_AND_INT32)
    _check_value(value, x.dtype)
    if not (x.requires_grad and torch.is_grad_enabled()):
        _operator(x, float(value))
        return x
    if x.is_leaf or (x._base is not None and x._base.is_leaf):
        raise ValueError(
            "x is a leaf that requires grad, or a view of one: "
            "fill it under torch.no_grad()"
        )
    return _Overwrite.apply(x, float(value))


def _check_value(value: object, dtype: torch.dtype) -> None:
    if not isinstance(value, int | float):
        raise TypeError(f"value must be an int or a float, not {type(value).__name__}")
    if dtype.is_floating_point:
        low, high = torch.finfo(dtype).min, torch.finfo(dtype).max
        fits = not high < abs(value) < math.inf  # NaN and infinity are welcome
    else:
        low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
        fits = low <= value <= high
    if not fits:
        raise ValueError(f"value must be from {low} to {high} for {dtype}, not {value}")


def launch(x: torch.Tensor, value: float) -> None:
    """Round the value once on the host, as PyTorch does, and store its bit pattern."""
    if x.numel() == 0:
        return
    integers = torch.int32 if x.element_size() == 4 else torch.int16
    bits = torch.tensor(value, dtype=x.dtype, device="cpu").view(integers).item()
    # An expanded dimension is one element many times over: write it once.
    shape = [size if x.stride(dim) else 1 for dim, size in enumerate(x.shape)]
    (flat,) = flattened(x.as_strided(shape, x.stride()).view(integers))
    if not is_plain(flat):
        fill_strided(flat, bits, ELEMENTWISE_BLOCK)
        return
    # Only a length that is a multiple of 16 gets wide stores, so cut off the rest.
    whole = len(flat) // 16 * 16 if len(flat) > WORTH_TWO_LAUNCHES else len(flat)
    for part in flat.split(whole):
        fill_plain(part, bits, ELEMENTWISE_BLOCK)


_operator = operator("fill", launch, lambda x, value: None, changes_first=True)


class _Overwrite(torch.autograd.Function):
    """An operator that changes its argument cannot register a gradient of its own."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, value: float) -> torch.Tensor:
        _operator(x, value)
        ctx.mark_dirty(x)
        return x

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None]:
        return fill(torch.empty_like(grads[0]), 0), None
