"""`ops.transpose`."""

import torch
import triton

from snippets import runtime
from snippets.kernels.strides.transpose_tiled import transpose_tiled
from snippets.ops import checks
from snippets.ops.defining import operation, operator


@operation()
def transpose(x: torch.Tensor) -> torch.Tensor:
    """A new, contiguous tensor with the values of `x.T`. Takes int32 too.

    `x` must have two dimensions. This is `x.T.contiguous()`, except that the result
    never shares memory with `x`.
    """
    checks.tensor("x", x, checks.FLOATS_AND_INT32)
    if x.dim() != 2:
        raise ValueError(f"x must have 2 dimensions, not shape {tuple(x.shape)}")
    return _operator(x)


def _empty_transpose(x: torch.Tensor) -> torch.Tensor:
    return x.new_empty(x.shape[1], x.shape[0])


def launch(x: torch.Tensor) -> torch.Tensor:
    """Square tiles, stretched for a thin matrix so that no program idles."""
    if x.numel() == 0:
        return _empty_transpose(x)
    rows, cols = (triton.next_power_of_2(size) for size in x.shape)
    side = _tile_side(x)
    block_rows = min(rows, side**2 // min(cols, side))
    return transpose_tiled(x, block_rows, min(cols, side**2 // block_rows))


def _tile_side(x: torch.Tensor) -> int:
    """256 bytes, unless loads are narrow, which makes so large a tile slower."""
    has_wide_loads = x.is_contiguous() and x.size(0) % 16 == x.size(1) % 16 == 0
    if runtime.INTERPRETED or (has_wide_loads and x.element_size() == 2):
        return 128
    return 64


def _backward(grad: torch.Tensor) -> tuple[torch.Tensor]:
    return (grad.T,)


_operator = operator("transpose", launch, _empty_transpose, backward=_backward)
