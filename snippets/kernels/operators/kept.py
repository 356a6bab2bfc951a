"""Launch SiLU through its compiled kernel, so that Triton need not find it again."""

from typing import Any

import torch

from snippets.kernels.activations.forward import activation_kernel
from snippets.kernels.activations.functions import silu

BLOCK = 2048

# --8<-- [start:launcher]
compiled: dict[tuple, Any] = {}


def kept_silu(x: torch.Tensor) -> torch.Tensor:
    """SiLU of a contiguous tensor below 2**31 elements, on the current device."""
    n = x.numel()
    if not x.is_contiguous() or n >= 2**31:
        raise ValueError("x must be contiguous, with fewer than 2**31 elements")
    out, grid = torch.empty_like(x), (-(-n // BLOCK), 1, 1)
    # Everything that Triton compiled into the kernel. A new `out` is always aligned.
    key = (x.device, x.dtype, x.data_ptr() % 16 == 0, n % 16 == 0, n == 1)
    if kernel := compiled.get(key):
        kernel[grid](x, out, n, silu, BLOCK)
    else:  # a launch returns the kernel that it used
        compiled[key] = activation_kernel[grid](x, out, n, silu, BLOCK)
    return out
    # --8<-- [end:launcher]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randn(33, device=device)
    for part in (x[:32], x[:32], x[1:], x):
        torch.testing.assert_close(kept_silu(part), torch.nn.functional.silu(part))
    print(len(compiled), "kinds of call")
