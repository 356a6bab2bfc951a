"""The launch that the three forms of the matmul share."""

import torch
import triton

from snippets.kernels.matmul.choosing import LARGE_TILES, choose_tiles
from snippets.kernels.matmul.shapes import Tiles, matmul_sizes


def launch_on_tiles(
    kernel: triton.JITFunction, a: torch.Tensor, b: torch.Tensor, tiles: Tiles | None
) -> torch.Tensor:
    """a @ b for 16-bit matrices with contiguous rows, up to 65,535 tiles high."""
    M, N, K = matmul_sizes(a, b)
    c = a.new_empty(M, N)
    tiles = tiles or choose_tiles(LARGE_TILES, c)
    grid = (triton.cdiv(N, tiles.n), triton.cdiv(M, tiles.m))
    if a.stride(1) != 1 or b.stride(1) != 1 or grid[1] > 65535:
        raise ValueError("a and b need contiguous rows, and a at most 65,535 tiles")
    kernel[grid](a, b, c, M, N, K, a.stride(0), b.stride(0), **tiles.options())
    return c
