"""a @ b.T in 8-bit floats, with one scale for each row of a and of b."""

import torch
import triton
import triton.language as tl

from snippets.kernels.device import sm_count
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.choosing import choose_tiles, count_tiles
from snippets.kernels.matmul.describing import describe
from snippets.kernels.matmul.fused import halves
from snippets.kernels.matmul.shapes import MODEST, Tiles

FP8 = torch.float8_e4m3fn


# --8<-- [start:quantize]
def quantize(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """8-bit values, and for each row the scale that takes them back to about `x`."""
    largest = x.float().abs().amax(dim=1)
    scale = largest.clamp(min=1e-30) / torch.finfo(FP8).max  # a row may be all zeros
    return (x / scale[:, None]).to(FP8), scale
    # --8<-- [end:quantize]


# --8<-- [start:kernel]
@triton.jit
def fp8_kernel(
    a_desc, a_scale_ptr, b_desc, b_scale_ptr, c_desc, M, N, K,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    down, across = tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N)
    WIDTH: tl.constexpr = c_desc.block_shape[1]  # of one store
    first, step = tl.program_id(0), tl.num_programs(0)
    for tile in tl.range(first, down * across, step, flatten=True):
        tile_row, tile_col = grouped_tile(tile, down, across, 16)
        row, col = tile_row * BLOCK_M, tile_col * BLOCK_N
        acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
        for k in range(0, K, BLOCK_K):
            acc = tl.dot(a_desc.load([row, k]), b_desc.load([col, k]).T, acc)
        # A scale is the same all along K, so it can wait until the sum is done.
        rows = row + tl.arange(0, BLOCK_M)
        a_scale = tl.load(a_scale_ptr + rows, mask=rows < M)
        parts = halves(acc) if WIDTH < BLOCK_N else (acc,)
        for i in tl.static_range(len(parts)):
            start = col + i * WIDTH
            cols = start + tl.arange(0, WIDTH)
            b_scale = tl.load(b_scale_ptr + cols, mask=cols < N)
            scaled = parts[i] * a_scale[:, None] * b_scale[None, :]
            c_desc.store([row, start], scaled.to(c_desc.dtype))
    # --8<-- [end:kernel]


def has_fp8(device: torch.device) -> bool:
    """Whether this format is the card's own. AMD's MI300 has another, e4m3fnuz."""
    if device.type != "cuda":
        return True
    return not torch.version.hip and torch.cuda.get_device_capability(device) >= (8, 9)


FP8_TILES = {
    "hopper": [Tiles(128, 256, 128, 8, 3), MODEST],  # timed on an H100
    "consumer": [Tiles(128, 128, 64, 8, 3), MODEST],
}


def matmul_fp8(
    a: torch.Tensor,
    a_scale: torch.Tensor,
    b: torch.Tensor,
    b_scale: torch.Tensor,
    dtype: torch.dtype = torch.float16,
    tiles: Tiles | None = None,
) -> torch.Tensor:
    """a @ b.T from what `quantize` gives, for K a multiple of 16 and N one of 8."""
    if not has_fp8(a.device):
        raise TypeError(f"{FP8} needs an NVIDIA card of compute capability 8.9 or more")
    if (a.dim(), a.shape[1:], a.dtype, b.dtype) != (2, b.shape[1:], FP8, FP8):
        raise ValueError(f"a and b must be {FP8} matrices of one width")
    (M, K), N = a.shape, len(b)
    if (a_scale.shape, b_scale.shape) != ((M,), (N,)):
        raise ValueError("there must be one scale for each row of a and of b")
    c = a.new_empty(M, N, dtype=dtype)
    tiles = tiles or choose_tiles(FP8_TILES, c)
    width = tiles.n // 2 if tiles.n > 64 else tiles.n  # a store waits in shared memory
    fp8_kernel[(min(count_tiles(tiles, c), sm_count(a.device)),)](
        describe(a, [tiles.m, tiles.k]), a_scale.contiguous(),
        describe(b, [tiles.n, tiles.k]), b_scale.contiguous(),
        describe(c, [tiles.m, width]), M, N, K, **tiles.options(),
    )  # fmt: skip
    return c


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a, b = torch.randn(2, 96, 256, device=device)
    error = (matmul_fp8(*quantize(a), *quantize(b)) - a @ b.T).norm() / (a @ b.T).norm()
    print(f"relative error: {error:.2f}")
    assert error < 0.05
