"""a @ b.T with a choice of how products are formed, and of what they are summed in."""

import torch
import triton
import triton.language as tl

from snippets.kernels.matmul.choosing import choose_tiles
from snippets.kernels.matmul.shapes import MODEST, Tiles

# For "tf32x3", timed on an H100. The other formats are compared in MODEST tiles.
THREE_TF32_TILES = {
    card: [Tiles(128, 64, 32, 8, 3), MODEST] for card in ("hopper", "a100", "consumer")
}


@triton.jit
def formats_kernel(
    a_ptr, b_ptr, c_ptr, M, N, K, PRECISION: tl.constexpr, SUM: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0) // tl.cdiv(N, BLOCK_N) * BLOCK_M + tl.arange(0, BLOCK_M)
    cols = tl.program_id(0) % tl.cdiv(N, BLOCK_N) * BLOCK_N + tl.arange(0, BLOCK_N)
    rows, cols = rows[:, None], cols[:, None]
    # --8<-- [start:loop]
    acc = tl.zeros((BLOCK_M, BLOCK_N), SUM)
    for start in range(0, K, BLOCK_K):
        ks = start + tl.arange(0, BLOCK_K)[None, :]
        a = tl.load(a_ptr + rows * K + ks, mask=(rows < M) & (ks < K), other=0)
        b = tl.load(b_ptr + cols * K + ks, mask=(cols < N) & (ks < K), other=0)
        acc = tl.dot(a, b.T, acc, input_precision=PRECISION, out_dtype=SUM)
        # --8<-- [end:loop]
    tl.store(c_ptr + rows * N + cols.T, acc, mask=(rows < M) & (cols.T < N))


def matmul_formats(
    a: torch.Tensor,
    b: torch.Tensor,
    precision: str | None = None,
    sum_in: tl.dtype = tl.float32,
    tiles: Tiles | None = None,
) -> torch.Tensor:
    """a @ b.T for contiguous matrices of one dtype, each below 2**31 elements."""
    if (a.dim(), a.shape[1:], a.dtype, a.device) != (2, b.shape[1:], b.dtype, b.device):
        raise ValueError("a and b must be matrices of one width, dtype and device")
    (M, K), N = a.shape, len(b)
    if (
        not (a.is_contiguous() and b.is_contiguous())
        or max(M * N, (M + N) * K) >= 2**31
    ):
        raise ValueError("a and b must be contiguous, and all below 2**31 elements")
    if sum_in != tl.float32 and (sum_in, a.dtype) != (tl.float16, torch.float16):
        raise ValueError("sum_in must be tl.float32, or tl.float16 for float16 inputs")
    c = a.new_empty(M, N)
    if tiles is None:
        tiles = choose_tiles(THREE_TF32_TILES, c) if precision == "tf32x3" else MODEST
    grid = (triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n),)
    formats_kernel[grid](a, b, c, M, N, K, precision, sum_in, **tiles.options())
    return c


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.full((16, 16), 1 + 2**-12, device=device)
    for precision in (None, "ieee"):
        c = matmul_formats(a, torch.eye(16, device=device), precision)
        print(f"input_precision={precision}: {c[0, 0]:.6f}")
