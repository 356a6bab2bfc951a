"""A maximum that is right only by luck. Do not copy this kernel."""

import torch
import triton
import triton.language as tl


# --8<-- [start:kernel]
@triton.jit
def largest_kernel(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n)
    tl.store(out_ptr, tl.max(x))
    # --8<-- [end:kernel]


def largest(x: torch.Tensor) -> torch.Tensor:
    """The maximum of a short contiguous vector, if the padding does not win."""
    out = x.new_empty(1)
    largest_kernel[(1,)](x, out, len(x), BLOCK=triton.next_power_of_2(len(x)))
    return out
