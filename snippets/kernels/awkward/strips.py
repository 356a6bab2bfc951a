"""A persistent matmul whose tile is two strips side by side, such as 128 + 64 wide."""

import torch
import triton
import triton.language as tl

from snippets.kernels.awkward.pieces import result_for
from snippets.kernels.cards import card_family
from snippets.kernels.device import sm_count
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.describing import describe
from snippets.kernels.matmul.fused import describe_operand, load_tile
from snippets.kernels.matmul.shapes import Tiles, matmul_sizes

STRIP_TILES = [Tiles(128, 192, 64, 8, 4), Tiles(128, 160, 64, 8, 5)]  # for an H100
MODEST_STRIPS = Tiles(64, 96, 32)  # fits any card


# --8<-- [start:kernel]
@triton.jit
def strips_kernel(
    a_desc, b_wide_desc, b_narrow_desc, c_wide_desc, c_narrow_desc, M, N, K,
    A_T: tl.constexpr, B_T: tl.constexpr, WIDE: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    down, across = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    first, programs = tl.program_id(0), tl.num_programs(0)
    # Flattened, this loop would wait for both dots at every step, to reset their sums.
    for tile in range(first, down * across, programs):
        tile_row, tile_col = grouped_tile(tile, down, across, 16)
        row, col = tile_row * BLOCK_M, tile_col * BLOCK_N
        # No block is BLOCK_N wide, so BLOCK_N need not be a power of two.
        wide = tl.zeros((BLOCK_M, WIDE), tl.float32)
        narrow = tl.zeros((BLOCK_M, BLOCK_N - WIDE), tl.float32)
        for k in range(0, K, BLOCK_K):
            a = load_tile(a_desc, 0, row, k, A_T)  # loaded once, for both strips
            b_wide = load_tile(b_wide_desc, 0, k, col, B_T)
            b_narrow = load_tile(b_narrow_desc, 0, k, col + WIDE, B_T)
            wide = tl.dot(a, b_wide, wide)
            narrow = tl.dot(a, b_narrow, narrow)
        c_wide_desc.store([row, col], wide.to(c_wide_desc.dtype))
        c_narrow_desc.store([row, col + WIDE], narrow.to(c_narrow_desc.dtype))
        # --8<-- [end:kernel]


def matmul_strips(
    a: torch.Tensor, b: torch.Tensor, tiles: Tiles | None = None,
    out: torch.Tensor | None = None,
) -> torch.Tensor:  # fmt: skip
    """a @ b for 16-bit matrices with aligned rows or columns, N a multiple of 8."""
    M, N, K = matmul_sizes(a, b)
    c = result_for(a, b, out)
    if tiles is None:
        tiles = STRIP_TILES[0] if card_family() == "hopper" else MODEST_STRIPS
    if tiles.n.bit_count() != 2 or tiles.n % 8:
        raise ValueError(f"{tiles.n} is not two different powers of two, from 8 up")
    wide = triton.next_power_of_2(tiles.n) // 2
    a_desc, a_t = describe_operand(a[None], tiles.m, tiles.k)
    b_wide_desc, b_t = describe_operand(b[None], tiles.k, wide)
    b_narrow_desc, _ = describe_operand(b[None], tiles.k, tiles.n - wide)
    n_tiles = triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n)
    strips_kernel[(min(n_tiles, sm_count(a.device)),)](
        a_desc, b_wide_desc, b_narrow_desc,
        describe(c, [tiles.m, wide]), describe(c, [tiles.m, tiles.n - wide]),
        M, N, K, a_t, b_t, wide, **tiles.options(),
    )  # fmt: skip
    return c


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (100, 72), device=device).half()
    b = torch.randint(-3, 4, (72, 200), device=device).half()
    print("equal to PyTorch:", torch.equal(matmul_strips(a, b), a @ b))
