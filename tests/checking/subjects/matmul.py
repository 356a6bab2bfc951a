"""An autotuned float32 matmul, which a card does in TF32."""

import torch
import triton
import triton.language as tl

DTYPE = torch.float32


@triton.autotune(
    [triton.Config({"BM": 64, "BN": 64, "BK": k}, num_stages=2) for k in (32, 16)],
    key=["M", "N", "K"],
)
@triton.jit
def product(
    A,
    B,
    C,
    M,
    N,
    K,
    am,
    ak,
    bk,
    bn,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
):
    m = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    n = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    k = tl.arange(0, BK)
    a_at, b_at = A + m * am + k[None, :] * ak, B + k[:, None] * bk + n * bn
    total = tl.zeros((BM, BN), tl.float32)
    for done in range(0, K, BK):
        a = tl.load(a_at, (m < M) & (k[None, :] < K - done), 0.0)
        b = tl.load(b_at, (k[:, None] < K - done) & (n < N), 0.0)
        total = tl.dot(a, b, total)
        a_at += BK * ak
        b_at += BK * bk
    tl.store(C + m * N + n, total, (m < M) & (n < N))


def mine(a, b):
    (M, K), N = a.shape, b.size(1)
    c = torch.empty((M, N), device="cuda", dtype=a.dtype)
    grid = lambda meta: (triton.cdiv(M, meta["BM"]), triton.cdiv(N, meta["BN"]))
    product[grid](a, b, c, M, N, K, *a.stride(), *b.stride())
    return c


reference = torch.matmul


def inputs(size, device):
    return [torch.randn(size, size, device=device, dtype=DTYPE) for _ in range(2)]
