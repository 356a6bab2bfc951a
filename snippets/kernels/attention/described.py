"""Causal attention that loads through tensor descriptors, with tiles of any shape."""

import torch
import triton
import triton.language as tl

from snippets.kernels.attention.base_two import absorb_in_base_two
from snippets.kernels.attention.causal import demonstrate
from snippets.kernels.attention.flash import head_sizes
from snippets.kernels.matmul.describing import describe


# --8<-- [start:kernel]
@triton.jit
def described_kernel(
    Q, K, V, out_ptr, n, scale,
    D: tl.constexpr, BLOCK_Q: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    head = tl.program_id(1)
    first = (tl.num_programs(0) - 1 - tl.program_id(0)) * BLOCK_Q
    queries = first + tl.arange(0, BLOCK_Q)[:, None]
    q = Q.load([head, first, 0]).reshape(BLOCK_Q, D)
    m = tl.full((BLOCK_Q,), -3.4e38, tl.float32)
    total, acc = tl.zeros((BLOCK_Q,), tl.float32), tl.zeros((BLOCK_Q, D), tl.float32)

    bounds = (0, first // BLOCK_K * BLOCK_K, first + BLOCK_Q)
    for masked in tl.static_range(2):  # two copies of the loop, one with no mask
        for start in range(bounds[masked], bounds[masked + 1], BLOCK_K):
            dots = tl.dot(q, K.load([head, start, 0]).reshape(BLOCK_K, D).T)
            if masked:
                seen = start + tl.arange(0, BLOCK_K)[None, :] <= queries
                dots = tl.where(seen, dots, float("-inf"))
            v = V.load([head, start, 0]).reshape(BLOCK_K, D)
            m, total, acc = absorb_in_base_two(dots, scale, v, m, total, acc)

    offsets = (head * n + queries) * D + tl.arange(0, D)[None, :]
    tl.store(out_ptr + offsets, acc / total[:, None], mask=queries < n)
    # --8<-- [end:kernel]


def attention_described(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    queries: int = 64,
    keys: int = 64,
    **options: int,
) -> torch.Tensor:
    """Causal, in tiles of `queries` × `keys`. `options` are such as `num_warps`."""
    heads, n, D = head_sizes(q, k, v)
    out = torch.empty_like(q)
    Q, K, V = describe(q, [1, queries, D]), *(describe(x, [1, keys, D]) for x in (k, v))
    grid = (triton.cdiv(n, queries), heads)
    described_kernel[grid](Q, K, V, out, n, D**-0.5, D, queries, keys, **options)
    return out


if __name__ == "__main__":
    demonstrate(attention_described)
