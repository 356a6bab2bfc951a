"""A few rows times a packed weight, with each warp on a part of the rows' length."""

from typing import NamedTuple

import torch
import triton
import triton.language as tl

from snippets.kernels.cards import card_family
from snippets.kernels.device import sm_count
from snippets.kernels.quantised.unpacking import (
    exponent_bits,
    format_of,
    load_scales,
    load_weights,
    pack_words,
)


# --8<-- [start:kernel]
@triton.jit
def split_kernel(
    x_ptr, words_ptr, scales_ptr, out_ptr, exponents, M, N, stride_xm, stride_xk,
    K: tl.constexpr, BITS: tl.constexpr, GROUP: tl.constexpr, SHARED: tl.constexpr,
    PRECISION: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, PARTS: tl.constexpr,
):  # fmt: skip
    pid, across = tl.program_id(0).to(tl.int64), tl.cdiv(M, BLOCK_M)
    first_m, first_n = pid % across * BLOCK_M, pid // across * BLOCK_N
    # A turn takes PARTS neighbouring chunks of 128 from each of BLOCK_N rows.
    slots = tl.arange(0, PARTS * BLOCK_N)[:, None]
    part, ns = slots // BLOCK_N, first_n + slots % BLOCK_N
    ms = first_m + tl.arange(0, BLOCK_M)[None, None, :]
    ks = tl.arange(0, PARTS)[:, None, None] * 128 + tl.arange(0, 128)[None, :, None]

    acc = tl.zeros((PARTS, BLOCK_N, BLOCK_M), tl.float32)
    ahead = load_scales(scales_ptr, ns, part, N, K, GROUP, SHARED)
    for chunk in range(0, (K + 127) // 128, PARTS):
        # Triton does not fetch so small a load early, so do it by hand.
        scales = ahead.to(x_ptr.dtype.element_ty)
        ahead = load_scales(scales_ptr, ns, chunk + PARTS + part, N, K, GROUP, SHARED)
        w = load_weights(words_ptr, scales, ns, chunk + part, exponents, N, K, BITS)
        k = chunk * 128 + ks
        x_ptrs = x_ptr + ms * stride_xm + k.to(tl.int64) * stride_xk
        x = tl.load(x_ptrs, mask=(ms < M) & (k < K), other=0.0)
        # A batch of PARTS products, which Triton shares out among the warps.
        acc = tl.dot(w.reshape(PARTS, BLOCK_N, 128), x, acc, input_precision=PRECISION)

    total = tl.sum(acc, 0, keep_dims=True)  # the parts meet only once
    ns = first_n + tl.arange(0, BLOCK_N)[None, :, None]
    tl.store(out_ptr + ms * N + ns, total, mask=(ms < M) & (ns < N))
    # --8<-- [end:kernel]


class Plan(NamedTuple):
    """A program takes m rows of x and n of the weight, and has a warp for each part."""

    m: int
    n: int
    parts: int
    stages: int = 3


def choose_plan(x: torch.Tensor, N: int) -> Plan:
    """By a rule timed on an H100. Triton lays out a tile of under 32 rows badly."""
    m = min(triton.next_power_of_2(max(len(x), 1)), 32)
    if x.dtype == torch.float32:
        return Plan(16, 32, 2, 2)
    if card_family() != "hopper":
        return Plan(16, 32, 4, 2)
    if m > 16:
        return Plan(m, 32, 4)
    programs_an_sm = triton.cdiv(N, 32) / sm_count(x.device)
    if programs_an_sm > 4:  # warps enough, and a taller tile shares the loads of x
        return Plan(m, 64 if m == 16 else 32, 2)
    return Plan(m, 32, 8 if programs_an_sm <= 1 else 4)


def linear_split(
    x: torch.Tensor, words: torch.Tensor, scales: torch.Tensor, bits: int,
    group: int = 128, plan: Plan | None = None, precision: str = "ieee",
) -> torch.Tensor:  # fmt: skip
    """`x @ weight.T` for a matrix x of any strides, and a weight from `pack_words`."""
    (M, K), N = x.shape, len(words)
    constants = format_of(words, scales, K, bits, group)
    out, plan = x.new_empty(M, N), plan or choose_plan(x, N)
    split_kernel[(triton.cdiv(M, plan.m) * triton.cdiv(N, plan.n),)](
        x, words, scales, out, exponent_bits(x.dtype), M, N, *x.stride(),
        **constants, PRECISION=precision, BLOCK_M=plan.m, BLOCK_N=plan.n,
        PARTS=plan.parts, num_warps=plan.parts, num_stages=plan.stages,
    )  # fmt: skip
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    words = pack_words(torch.tensor([[1, -7], [3, 4]], device=device).repeat(1, 128), 4)
    scales = torch.tensor([[0.5, 0.25], [1, 1]], device=device).half()
    x = torch.ones(1, 256, device=device).half()
    print(linear_split(x, words, scales, 4, plan=Plan(m=8, n=16, parts=2)).tolist())
