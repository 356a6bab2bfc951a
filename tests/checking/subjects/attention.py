"""Causal attention that rounds as it goes, and returns two results."""

import torch
import triton
import triton.language as tl

DTYPE = torch.bfloat16


@triton.jit
def attend(Q, K, V, Out, Lse, n, scale, D: tl.constexpr, TILE: tl.constexpr):
    head, d = tl.program_id(1) * n, tl.arange(0, D)[None, :]
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    q = tl.load(Q + (head + rows[:, None]) * D + d, rows[:, None] < n, 0.0)
    q = (q * scale).to(q.dtype)
    top, total = (
        tl.full([TILE], -float("inf"), tl.float32),
        tl.zeros([TILE], tl.float32),
    )
    out = tl.zeros([TILE, D], tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * TILE, TILE):
        keys = start + tl.arange(0, TILE)
        at = (head + keys[:, None]) * D + d
        k = tl.load(K + at, keys[:, None] < n, 0.0)
        scores = tl.where(keys[None, :] <= rows[:, None], tl.dot(q, k.T), -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        p, shrink = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        v = tl.load(V + at, keys[:, None] < n, 0.0)
        out = out * shrink[:, None] + tl.dot(p.to(v.dtype), v)
        top, total = new_top, total * shrink + tl.sum(p, 1)
    tl.store(
        Out + (head + rows[:, None]) * D + d, out / total[:, None], rows[:, None] < n
    )
    tl.store(Lse + head + rows, top + tl.log(total), rows < n)


def mine(q, k, v):
    q, k, v = (x.contiguous() for x in (q, k, v))
    heads, n, dim = q.shape
    out, lse = torch.empty_like(q), torch.empty(heads, n, device=q.device)
    attend[triton.cdiv(n, 64), heads](q, k, v, out, lse, n, dim**-0.5, dim, 64)
    return out, lse


def reference(q, k, v):
    scores = q.float() @ k.float().mT / q.size(2) ** 0.5
    future = torch.ones_like(scores, dtype=torch.bool).triu(1)
    scores = scores.masked_fill(future, -torch.inf)
    return scores.softmax(2).to(v.dtype) @ v, scores.logsumexp(2)


def inputs(size, device):
    return [torch.randn(2, size, 32, device=device).to(DTYPE) for _ in "qkv"]
