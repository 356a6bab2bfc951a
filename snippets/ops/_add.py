"""`ops.add`."""

import torch
import triton

from snippets.kernels.compiler.add_whole_blocks import add_whole_blocks_kernel
from snippets.kernels.strides.elementwise import add_strided
from snippets.ops import checks
from snippets.ops.defining import operation, operator
from snippets.ops.launching import ELEMENTWISE_BLOCK
from snippets.ops.layout import flattened, is_plain


@operation()
def add(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """`x + y`, with PyTorch's broadcasting and type promotion. Takes int32 too.

    Both must be tensors, on one device. Counting from the last dimension, their sizes
    must be equal or 1.
    """
    checks.tensor("x", x, checks.FLOATS_AND_INT32)
    checks.tensor("y", y, checks.FLOATS_AND_INT32)
    checks.same_device(x=x, y=y)
    for x_size, y_size in zip(reversed(x.shape), reversed(y.shape), strict=False):
        if x_size != 1 and y_size != 1 and x_size != y_size:
            raise ValueError(
                f"x of shape {tuple(x.shape)} and y of shape {tuple(y.shape)} do not "
                "broadcast: counting from the last, sizes must be equal or 1"
            )
    return _operator(x, y)


def _empty_sum(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Laid out like an operand that is not broadcast, so both are walked in order."""
    dtype = torch.result_type(x, y)
    shape = torch.broadcast_tensors(x, y)[0].shape
    for operand in (x, y):
        if checks.has_shape(operand, shape):
            return torch.empty_like(operand, dtype=dtype)
    return x.new_empty(shape, dtype=dtype)


def launch(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """The plain kernel where it is enough, and the strided one for everything else."""
    out = _empty_sum(x, y)
    if (n := out.numel()) == 0:
        return out
    views = [out, x, y]
    if not (x.shape == y.shape and is_plain(*views)):
        views = flattened(out, x.expand_as(out), y.expand_as(out))
    if x.dtype == y.dtype and is_plain(*views):
        grid = (triton.cdiv(n, ELEMENTWISE_BLOCK),)
        add_whole_blocks_kernel[grid](x, y, out, n, BLOCK=ELEMENTWISE_BLOCK)
    else:
        flat_out, flat_x, flat_y = flattened(*views)
        add_strided(flat_x, flat_y, flat_out, ELEMENTWISE_BLOCK)
    return out


def _backward(grad: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    # Autograd itself sums a gradient over broadcast dimensions, and casts it.
    return grad, grad


_operator = operator("add", launch, _empty_sum, backward=_backward)
