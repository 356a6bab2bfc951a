"""An activation and its gradient for tensors of any strides and any size."""

import torch
import triton
import triton.language as tl

from snippets.kernels.activations.functions import mish
from snippets.kernels.strides.elementwise import index_type, strided_offsets


@triton.jit
def block_offsets(start, shape, strides, BLOCK: tl.constexpr, TWO_ROWS: tl.constexpr):
    """Where a block's elements are. If it spans two rows at most, no lane divides."""
    lanes = tl.arange(0, BLOCK)
    if TWO_ROWS:
        LAST: tl.constexpr = len(shape) - 1
        step, left = strides[LAST], shape[LAST] - start % shape[LAST]
        here = strided_offsets(start, shape, strides)
        below = strided_offsets(start + left, shape, strides) - left * step
        return tl.where(lanes < left, here, below) + lanes.to(start.dtype) * step
    else:
        return strided_offsets(start + lanes, shape, strides)


@triton.jit
def apply_to_block(
    x_ptr, grad_ptr, out_ptr, start, mask, shape, x_strides, grad_strides,
    FUNCTION: tl.constexpr, BLOCK: tl.constexpr, TWO_ROWS: tl.constexpr,
):  # fmt: skip
    x = tl.load(x_ptr + block_offsets(start, shape, x_strides, BLOCK, TWO_ROWS), mask)
    if grad_ptr is None:  # decided when the kernel is compiled
        y = FUNCTION(x.to(tl.float32))
    else:
        grad_offsets = block_offsets(start, shape, grad_strides, BLOCK, TWO_ROWS)
        grad = tl.load(grad_ptr + grad_offsets, mask=mask)
        y = FUNCTION(x.to(tl.float32), grad.to(tl.float32))
    tl.store(out_ptr + start + tl.arange(0, BLOCK), y, mask=mask)


@triton.jit
def activation_strided_kernel(
    x_ptr, grad_ptr, out_ptr, n, shape, x_strides, grad_strides,
    FUNCTION: tl.constexpr, INDEX: tl.constexpr, BLOCK: tl.constexpr,
    TWO_ROWS: tl.constexpr = False,
):  # fmt: skip
    start = tl.program_id(0).to(INDEX) * BLOCK
    # A mask that may end anywhere forbids wide loads, so only the last block has one.
    if n - start >= BLOCK:
        apply_to_block(
            x_ptr, grad_ptr, out_ptr, start, None,
            shape, x_strides, grad_strides, FUNCTION, BLOCK, TWO_ROWS,
        )  # fmt: skip
    else:
        apply_to_block(
            x_ptr, grad_ptr, out_ptr, start, start + tl.arange(0, BLOCK) < n,
            shape, x_strides, grad_strides, FUNCTION, BLOCK, TWO_ROWS,
        )  # fmt: skip


def activate_strided(
    function: triton.JITFunction,
    out: torch.Tensor,
    x: torch.Tensor,
    grad: torch.Tensor | None = None,
    block: int = 1024,
) -> torch.Tensor:
    """Write `function(x)`, or `function(x, grad)`, to a contiguous `out`."""
    inputs = [x] if grad is None else [x, grad]
    if not out.is_contiguous() or out.dim() == 0:
        raise ValueError("out must be contiguous, with at least one dimension")
    if any(one.shape != out.shape for one in inputs):
        raise ValueError("x and grad must have the shape of out")
    n, width = out.numel(), out.shape[-1]
    # In rows that 16 divides, the compiler divides once for each wide load anyway.
    two_rows = out.dim() > 1 and width % 16 != 0 and width >= min(block, 512)
    if two_rows:
        block = min(block, triton.next_power_of_2(width + 1) // 2)
    activation_strided_kernel[(triton.cdiv(n, block),)](
        x, grad, out, n, tuple(out.shape), x.stride(), inputs[-1].stride(),
        function, INDEX=index_type(*inputs), BLOCK=block, TWO_ROWS=two_rows,
        num_warps=max(min(block // 512, 4), 1) if two_rows else 4,
    )  # fmt: skip
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(-3.0, 3.0, device=device).view(3, 2).T
    out = activate_strided(mish, torch.empty(2, 3, device=device), x)
    print(out)
    torch.testing.assert_close(out, torch.nn.functional.mish(x))
