"""The matmul that adds to float32 sums, with the adding left to the copy engine.

Triton's interpreter cannot add through a descriptor, so it runs only a first chunk.
"""

import torch
import triton
import triton.language as tl

from snippets.kernels.device import sm_count
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.describing import describe
from snippets.kernels.matmul.fused import describe_operand, halves, load_tile
from snippets.kernels.matmul.shapes import MODEST, Tiles, matmul_sizes


# --8<-- [start:kernel]
@triton.jit
def accumulate_by_engine_kernel(
    a_desc, b_desc, sums_desc, M, N, K,
    A_T: tl.constexpr, B_T: tl.constexpr, FIRST: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    down, across = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    first, programs = tl.program_id(0), tl.num_programs(0)
    for tile in tl.range(first, down * across, programs, flatten=True):
        tile_row, tile_col = grouped_tile(tile, down, across, 8)
        row, col = tile_row * BLOCK_M, tile_col * BLOCK_N
        acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for k in range(0, K, BLOCK_K):
            a, b = load_tile(a_desc, 0, row, k, A_T), load_tile(b_desc, 0, k, col, B_T)
            acc = tl.dot(a, b, acc)
        # In float32, only a quarter of the tile fits shared memory beside the stages.
        left, right = halves(acc)
        quarters = halves(left) + halves(right)
        for i in tl.static_range(4):
            if FIRST:
                sums_desc.store([row, col + i * (BLOCK_N // 4)], quarters[i])
            else:  # one add an element, so the order cannot vary
                sums_desc.atomic_add([row, col + i * (BLOCK_N // 4)], quarters[i])
                # --8<-- [end:kernel]


def accumulate_by_engine(
    a: torch.Tensor, b: torch.Tensor, sums: torch.Tensor, first: bool = False,
    tiles: Tiles = MODEST,
) -> torch.Tensor:  # fmt: skip
    """sums += a @ b, or if `first`, sums = a @ b. All have aligned rows or columns."""
    M, N, K = matmul_sizes(a, b)
    if sums.shape != (M, N) or sums.dtype != torch.float32 or not sums.is_contiguous():
        raise ValueError(f"sums must be contiguous float32, of shape {[M, N]}")
    a_desc, a_t = describe_operand(a[None], tiles.m, tiles.k)
    b_desc, b_t = describe_operand(b[None], tiles.k, tiles.n)
    sums_desc = describe(sums, [tiles.m, tiles.n // 4])
    n_tiles = triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n)
    accumulate_by_engine_kernel[(min(n_tiles, sm_count(a.device)),)](
        a_desc, b_desc, sums_desc, M, N, K, a_t, b_t, first, **tiles.options()
    )
    return sums


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.ones(4, 24, device=device, dtype=torch.float16)
    sums = accumulate_by_engine(a, a.T, torch.empty(4, 4, device=device), first=True)
    print(sums[0].tolist())
    if device == "cuda":
        assert (accumulate_by_engine(a, a.T, sums) == 48).all()
