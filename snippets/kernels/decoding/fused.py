"""A few rows times a weight, with the steps before and after it in the same launch."""

import torch
import triton
import triton.language as tl

from snippets.kernels.activations.functions import silu
from snippets.kernels.decoding.tiles import choose_tiles
from snippets.kernels.matmul.shapes import Tiles


# --8<-- [start:product]
@triton.jit
def add_product(acc, w, x, PRECISION: tl.constexpr):
    if x.shape[0] == 1:  # one row: keep a total for each lane, and sum them at the end
        acc += w.to(tl.float32) * x.to(tl.float32)
    else:
        acc = tl.dot(w, x.to(w.dtype).T, acc, input_precision=PRECISION)
    return acc
    # --8<-- [end:product]


# --8<-- [start:kernel]
@triton.jit
def fused_kernel(
    x_ptr, w_ptr, bias_ptr, norm_ptr, residual_ptr, out_ptr, M, N, eps,
    stride_xm, stride_xk, stride_wn, stride_wk,
    K: tl.constexpr, GATED: tl.constexpr, PRECISION: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    ms = tl.arange(0, BLOCK_M).to(tl.int64)
    ns = tl.program_id(0).to(tl.int64) * BLOCK_N + tl.arange(0, BLOCK_N)[:, None]
    x_rows = x_ptr + ms[:, None] * stride_xm
    w_rows = w_ptr + ns * stride_wn
    up_rows = w_ptr + (ns + N) * stride_wn  # a gated weight has N more rows
    ONCE: tl.constexpr = "evict_first" if BLOCK_M == 1 else ""

    acc = tl.zeros((BLOCK_N, BLOCK_K if BLOCK_M == 1 else BLOCK_M), tl.float32)
    up = tl.zeros_like(acc)
    squares = tl.zeros((BLOCK_M, BLOCK_K), tl.float32)
    for start in range(0, K, BLOCK_K):
        ks = start + tl.arange(0, BLOCK_K)[None, :]
        in_x, in_w = (ms[:, None] < M) & (ks < K), (ns < N) & (ks < K)
        x = tl.load(x_rows + ks.to(tl.int64) * stride_xk, mask=in_x, other=0.0)
        # --8<-- [start:prologue]
        if norm_ptr is not None:  # the norm's weight now, and its factor at the end
            x = x.to(tl.float32)
            squares += x * x
            x *= tl.load(norm_ptr + ks, mask=ks < K, other=0.0)
        # --8<-- [end:prologue]
        along = ks.to(tl.int64) * stride_wk
        w = tl.load(w_rows + along, mask=in_w, other=0.0, eviction_policy=ONCE)
        acc = add_product(acc, w, x, PRECISION)
        if GATED:
            w = tl.load(up_rows + along, mask=in_w, other=0.0, eviction_policy=ONCE)
            up = add_product(up, w, x, PRECISION)
    if BLOCK_M == 1:
        acc, up = tl.sum(acc, 1, keep_dims=True), tl.sum(up, 1, keep_dims=True)

    # --8<-- [start:epilogue]
    if norm_ptr is not None:  # one number for each row of x, so it can wait till now
        factor = tl.rsqrt(tl.sum(squares, 1) / K + eps)[None, :]
        acc, up = acc * factor, up * factor
    if bias_ptr is not None:
        acc += tl.load(bias_ptr + ns, mask=ns < N, other=0.0)
        if GATED:
            up += tl.load(bias_ptr + N + ns, mask=ns < N, other=0.0)
    if GATED:
        acc = silu(acc) * up
    at, in_out = ms[None, :] * N + ns, (ms[None, :] < M) & (ns < N)
    if residual_ptr is not None:
        acc += tl.load(residual_ptr + at, mask=in_out, other=0.0)
    tl.store(out_ptr + at, acc, mask=in_out)
    # --8<-- [end:epilogue]
    # --8<-- [end:kernel]


def fused_rows(
    x: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None = None,
    norm: torch.Tensor | None = None,
    eps: float = 1e-5,
    gated: bool = False,
    residual: torch.Tensor | None = None,
    tiles: Tiles | None = None,
    precision: str = "ieee",
    out: torch.Tensor | None = None,
) -> torch.Tensor:
    """`residual + gate(rms_norm(x, norm, eps) @ weight.T + bias)`, each step optional.

    `x` has up to 64 rows. The gate is silu(first half) * second half. `x` and `weight`
    may have any strides, and the rest are contiguous. With several rows, `x * norm` is
    rounded to the weight's dtype before it is scaled down, so it must fit that dtype.
    """
    if x.dim() != 2 or weight.shape[1:] != x.shape[1:] or weight.dtype != x.dtype:
        raise ValueError("x must be (M, K), and weight (N, K), of one dtype")
    if gated and len(weight) % 2:
        raise ValueError("a gated weight must have an even number of rows")
    (M, K), N = x.shape, len(weight) // 2 if gated else len(weight)
    vectors = {"bias": (bias, (len(weight),)), "norm": (norm, (K,))}
    matrices = {"residual": (residual, (M, N)), "out": (out, (M, N))}
    for name, (extra, shape) in (vectors | matrices).items():
        if extra is not None and (extra.shape != shape or not extra.is_contiguous()):
            raise ValueError(f"{name} must be contiguous, of shape {list(shape)}")
    normed = norm is not None
    tiles = tiles or choose_tiles(M, N, K, x.element_size(), gated, normed=normed)
    if tiles.m < M or K > 2**30:
        raise ValueError(f"x must have at most {tiles.m} rows, of at most 2**30")
    out = x.new_empty(M, N) if out is None else out
    fused_kernel[(triton.cdiv(N, tiles.n),)](
        x, weight, bias, norm, residual, out, M, N, eps, *x.stride(), *weight.stride(),
        K, gated, precision, **tiles.options(),
    )  # fmt: skip
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.tensor([[3.0, 4.0, 0.0, 0.0]], device=device)  # its RMS is 2.5
    weight, norm = torch.eye(4, device=device), torch.full((4,), 5.0, device=device)
    out = fused_rows(x, weight, norm=norm, eps=0.0, residual=x)
    print([round(value, 3) for value in out[0].tolist()])
    torch.testing.assert_close(out, 3 * x)
