"""A matmul with one program an SM, each working through many tiles."""

import torch
import triton
import triton.language as tl

from snippets.kernels.device import sm_count
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.choosing import LARGE_TILES, choose_tiles
from snippets.kernels.matmul.describing import describe
from snippets.kernels.matmul.shapes import Tiles, matmul_sizes


# --8<-- [start:kernel]
@triton.jit
def persistent_kernel(
    a_desc, b_desc, c_desc, M, N, K,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
    GROUP: tl.constexpr,
):  # fmt: skip
    down, across = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    first, step = tl.program_id(0), tl.num_programs(0)
    for tile in tl.range(first, down * across, step, flatten=True):
        tile_row, tile_col = grouped_tile(tile, down, across, GROUP)
        row, col = tile_row * BLOCK_M, tile_col * BLOCK_N
        acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for k in range(0, K, BLOCK_K):
            acc = tl.dot(a_desc.load([row, k]), b_desc.load([k, col]), acc)
        c_desc.store([row, col], acc.to(c_desc.dtype))
        # --8<-- [end:kernel]


def matmul_persistent(
    a: torch.Tensor, b: torch.Tensor, tiles: Tiles | None = None
) -> torch.Tensor:
    """a @ b for 16-bit matrices with contiguous rows, and N and K multiples of 8."""
    M, N, K = matmul_sizes(a, b)
    c = a.new_empty(M, N)
    tiles = tiles or choose_tiles(LARGE_TILES, c)
    n_tiles = triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n)
    persistent_kernel[(min(n_tiles, sm_count(a.device)),)](
        describe(a, [tiles.m, tiles.k]),
        describe(b, [tiles.k, tiles.n]),
        describe(c, [tiles.m, tiles.n]),
        M, N, K, GROUP=16, **tiles.options(),
    )  # fmt: skip
    return c


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (100, 72), device=device).half()
    b = torch.randint(-3, 4, (72, 200), device=device).half()
    print("equal to PyTorch:", torch.equal(matmul_persistent(a, b), a @ b))
