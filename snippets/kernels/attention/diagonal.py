"""Causal attention that masks one tile a program: the one on the diagonal."""

import torch
import triton
import triton.language as tl

from snippets.kernels.attention.causal import demonstrate, launch_causal
from snippets.kernels.attention.flash import absorb


@triton.jit
def diagonal_kernel(
    q_ptr, k_ptr, v_ptr, out_ptr, n, scale, D: tl.constexpr, BLOCK: tl.constexpr
):
    first, rows = tl.program_id(0) * BLOCK, tl.arange(0, BLOCK)[:, None]
    tile_0 = (tl.program_id(1) * n + rows) * D + tl.arange(0, D)[None, :]
    own, exists = tile_0 + first * D, first + rows < n
    q = tl.load(q_ptr + own, mask=exists, other=0)
    running_max = tl.full((BLOCK,), -3.4e38, tl.float32)
    total, acc = tl.zeros((BLOCK,), tl.float32), tl.zeros((BLOCK, D), tl.float32)

    # --8<-- [start:loop]
    for start in range(0, first, BLOCK):  # these keys all exist, and are all seen
        k = tl.load(k_ptr + tile_0 + start * D)
        v = tl.load(v_ptr + tile_0 + start * D)
        scores = tl.dot(q, k.T) * scale
        running_max, total, acc = absorb(scores, v, running_max, total, acc)

    k = tl.load(k_ptr + own, mask=exists, other=0)  # the keys of this program's tokens
    v = tl.load(v_ptr + own, mask=exists, other=0)
    scores = tl.where(rows >= rows.T, tl.dot(q, k.T) * scale, float("-inf"))
    running_max, total, acc = absorb(scores, v, running_max, total, acc)
    # --8<-- [end:loop]
    tl.store(out_ptr + own, acc / total[:, None], mask=exists)


def attention_diagonal(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, block: int = 64
) -> torch.Tensor:
    """Causal, for contiguous 16-bit tensors of one shape: (heads, tokens, size)."""
    return launch_causal(diagonal_kernel, q, k, v, block)


if __name__ == "__main__":
    demonstrate(attention_diagonal)
