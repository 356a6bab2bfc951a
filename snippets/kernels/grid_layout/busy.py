"""Keep an SM busy with arithmetic, so that waves of programs show in the time."""

import torch
import triton
import triton.language as tl

from snippets.kernels.device import MOST_WARPS


# --8<-- [start:kernel]
@triton.jit
def busy_kernel(x_ptr, out_ptr, n, steps, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    in_bounds = offsets < n
    x = tl.load(x_ptr + offsets, mask=in_bounds)
    for _ in range(steps):  # the whole block stays in registers throughout
        x = x * (1023 / 1024) + 1 / 1024
    tl.store(out_ptr + offsets, x, mask=in_bounds)
    # --8<-- [end:kernel]


# --8<-- [start:launcher]
def busy(
    x: torch.Tensor, steps: int, block: int = 32768, num_warps: int | None = None
) -> torch.Tensor:
    """Move contiguous float32 values 1/1024 of the way to 1, `steps` times over."""
    n = x.numel()
    if x.dtype != torch.float32 or not x.is_contiguous() or n >= 2**31:
        raise ValueError("x must be contiguous float32, below 2**31 elements")
    num_warps = num_warps or min(max(block // 1024, 4), MOST_WARPS)
    out = torch.empty_like(x)
    grid = (triton.cdiv(n, block),)
    busy_kernel[grid](x, out, n, steps, BLOCK=block, num_warps=num_warps)
    return out
    # --8<-- [end:launcher]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(3.0, device=device)
    print(busy(x, steps=1).tolist())
    assert torch.allclose(busy(x, steps=10), 1 + (x - 1) * (1023 / 1024) ** 10)
