"""Causal attention with exp2, and the scale folded into the subtraction."""

import torch
import triton
import triton.language as tl

from snippets.kernels.attention.causal import demonstrate, launch_causal


# --8<-- [start:absorb]
@triton.jit
def absorb_in_base_two(dots, scale, v, running_max, total, acc):
    """As `absorb`, for dot products that are not yet scaled. `scale` is positive."""
    scale *= 1.4426950408889634  # log2(e), so that exp2 does the work of exp
    new_max = tl.maximum(running_max, tl.max(dots, 1) * scale)  # once a row
    shrink = tl.exp2(running_max - new_max)
    weights = tl.exp2(dots * scale - new_max[:, None])  # one multiply-add a score
    total = total * shrink + tl.sum(weights, 1)
    return new_max, total, tl.dot(weights.to(v.dtype), v, acc * shrink[:, None])
    # --8<-- [end:absorb]


@triton.jit
def attend_tile(
    tile, q_ptr, k_ptr, v_ptr, out_ptr, n, scale, D: tl.constexpr, BLOCK: tl.constexpr
):
    """Write the output of one tile of queries, in the head of grid axis 1."""
    first, rows = tile * BLOCK, tl.arange(0, BLOCK)[:, None]
    tile_0 = (tl.program_id(1) * n + rows) * D + tl.arange(0, D)[None, :]
    own, exists = tile_0 + first * D, first + rows < n
    q = tl.load(q_ptr + own, mask=exists, other=0)
    m = tl.full((BLOCK,), -3.4e38, tl.float32)
    total, acc = tl.zeros((BLOCK,), tl.float32), tl.zeros((BLOCK, D), tl.float32)

    for start in range(0, first, BLOCK):
        k = tl.load(k_ptr + tile_0 + start * D)
        v = tl.load(v_ptr + tile_0 + start * D)
        m, total, acc = absorb_in_base_two(tl.dot(q, k.T), scale, v, m, total, acc)

    k = tl.load(k_ptr + own, mask=exists, other=0)
    v = tl.load(v_ptr + own, mask=exists, other=0)
    dots = tl.where(rows >= rows.T, tl.dot(q, k.T), float("-inf"))
    m, total, acc = absorb_in_base_two(dots, scale, v, m, total, acc)
    tl.store(out_ptr + own, acc / total[:, None], mask=exists)


@triton.jit
def base_two_kernel(
    q_ptr, k_ptr, v_ptr, out_ptr, n, scale, D: tl.constexpr, BLOCK: tl.constexpr
):
    attend_tile(tl.program_id(0), q_ptr, k_ptr, v_ptr, out_ptr, n, scale, D, BLOCK)


def attention_base_two(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, block: int = 64
) -> torch.Tensor:
    """Causal, for contiguous 16-bit tensors of one shape: (heads, tokens, size)."""
    return launch_causal(base_two_kernel, q, k, v, block)


if __name__ == "__main__":
    demonstrate(attention_base_two)
