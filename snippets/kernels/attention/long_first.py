"""Causal attention that starts each head with the queries that see most keys."""

import torch
import triton
import triton.language as tl

from snippets.kernels.attention.base_two import attend_tile
from snippets.kernels.attention.causal import demonstrate, launch_causal


# --8<-- [start:kernel]
@triton.jit
def long_first_kernel(
    q_ptr, k_ptr, v_ptr, out_ptr, n, scale, D: tl.constexpr, BLOCK: tl.constexpr
):
    tile = tl.num_programs(0) - 1 - tl.program_id(0)
    attend_tile(tile, q_ptr, k_ptr, v_ptr, out_ptr, n, scale, D, BLOCK)
    # --8<-- [end:kernel]


def attention_long_first(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, block: int = 64
) -> torch.Tensor:
    """Causal, for contiguous 16-bit tensors of one shape: (heads, tokens, size)."""
    return launch_causal(long_first_kernel, q, k, v, block)


if __name__ == "__main__":
    demonstrate(attention_long_first)
