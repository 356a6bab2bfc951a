"""The tiled matmul, with its tiles visited in groups of rows so that L2 serves more."""

import torch
import triton
import triton.language as tl

from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.choosing import LARGE_TILES, choose_tiles
from snippets.kernels.matmul.shapes import Tiles, matmul_sizes


@triton.jit
def grouped_kernel(
    a_ptr, b_ptr, c_ptr, M, N, K, stride_am, stride_ak, stride_bk, stride_bn,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
    GROUP: tl.constexpr,
):  # fmt: skip
    # --8<-- [start:order]
    down, across = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    tile_row, tile_col = grouped_tile(tl.program_id(0), down, across, GROUP)
    rows = tile_row * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    cols = tile_col * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    # --8<-- [end:order]
    ks = tl.arange(0, BLOCK_K)
    a_ptrs = a_ptr + rows * stride_am + ks[None, :] * stride_ak
    b_ptrs = b_ptr + ks[:, None] * stride_bk + cols * stride_bn

    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, K, BLOCK_K):
        in_k = ks < K - start
        a = tl.load(a_ptrs, mask=(rows < M) & in_k[None, :], other=0)
        b = tl.load(b_ptrs, mask=in_k[:, None] & (cols < N), other=0)
        acc = tl.dot(a, b, acc)
        a_ptrs += BLOCK_K * stride_ak
        b_ptrs += BLOCK_K * stride_bk

    tl.store(c_ptr + rows * N + cols, acc, mask=(rows < M) & (cols < N))


def matmul_grouped(
    a: torch.Tensor, b: torch.Tensor, tiles: Tiles | None = None, group: int = 16
) -> torch.Tensor:
    """a @ b for 16-bit matrices of any strides. A group of 1 is row-major order."""
    M, N, K = matmul_sizes(a, b)
    if group < 1:
        raise ValueError(f"group must be at least 1, not {group}")
    c = a.new_empty(M, N)
    tiles = tiles or choose_tiles(LARGE_TILES, c)
    grouped_kernel[(triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n),)](
        a, b, c, M, N, K, *a.stride(), *b.stride(), GROUP=group, **tiles.options()
    )
    return c


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (100, 72), device=device).half()
    b = torch.randint(-3, 4, (72, 200), device=device).half()
    print("equal to PyTorch:", torch.equal(matmul_grouped(a, b), a @ b))
