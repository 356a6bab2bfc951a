"""What the steps of causal attention share: how they are launched, and their check."""

from collections.abc import Callable

import torch
import triton

from snippets.kernels.attention.flash import head_sizes
from snippets.kernels.attention.unfused import attention_unfused


def launch_causal(
    kernel: triton.JITFunction,
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    block: int,
) -> torch.Tensor:
    """One program for each tile of queries of each head."""
    heads, n, D = head_sizes(q, k, v)
    out = torch.empty_like(q)
    kernel[(triton.cdiv(n, block), heads)](q, k, v, out, n, D**-0.5, D, block)
    return out


def demonstrate(attend: Callable[..., torch.Tensor]) -> None:
    """Compare `attend` with PyTorch, on a length that no tile divides."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    q, k, v = torch.randn(3, 2, 150, 64, device=device).half()
    expected = attention_unfused(q.float(), k.float(), v.float(), True)
    error = (attend(q, k, v) - expected).norm() / expected.norm()
    print(f"relative error: {error:.0e}")
    assert error < 1e-3
