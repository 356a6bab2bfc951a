"""The block-pointer matmul, ported to plain pointers and masks."""

import torch
import triton
import triton.language as tl

from snippets.kernels.block_pointers.launcher import launch_on_tiles
from snippets.kernels.matmul.shapes import Tiles


@triton.jit
def to_pointers_kernel(
    a_ptr, b_ptr, c_ptr, M, N, K, stride_am, stride_bk,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    # --8<-- [start:body]
    row, col = tl.program_id(1) * BLOCK_M, tl.program_id(0) * BLOCK_N
    rows = row + tl.arange(0, BLOCK_M)[:, None]
    cols = col + tl.arange(0, BLOCK_N)[None, :]
    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for k in range(0, K, BLOCK_K):
        ks = k + tl.arange(0, BLOCK_K)
        a_ptrs = a_ptr + rows * stride_am + ks[None, :]
        b_ptrs = b_ptr + ks[:, None] * stride_bk + cols
        a = tl.load(a_ptrs, mask=(rows < M) & (ks[None, :] < K), other=0)
        b = tl.load(b_ptrs, mask=(ks[:, None] < K) & (cols < N), other=0)
        acc = tl.dot(a, b, acc)
    tl.store(c_ptr + rows * N + cols, acc, mask=(rows < M) & (cols < N))
    # --8<-- [end:body]


def matmul_to_pointers(
    a: torch.Tensor, b: torch.Tensor, tiles: Tiles | None = None
) -> torch.Tensor:
    """a @ b for 16-bit matrices with contiguous rows."""
    return launch_on_tiles(to_pointers_kernel, a, b, tiles)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (100, 72), device=device).half()
    print("equal to PyTorch:", torch.equal(matmul_to_pointers(a, a[:72]), a @ a[:72]))
