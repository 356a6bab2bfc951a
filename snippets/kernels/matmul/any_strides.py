"""A matmul through plain pointers: any card, dtype, strides, batch shape and size."""

import torch
import triton
import triton.language as tl

from snippets.kernels.activations.functions import relu
from snippets.kernels.cards import card_family
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.choosing import choose_tiles, largest_that_fills
from snippets.kernels.matmul.shapes import Tiles
from snippets.kernels.strides.elementwise import index_type, strided_offsets

# The "hopper" tiles were picked by timing on an H100. The rest are only known to fit.
# --8<-- [start:tiles]
# For 16-bit inputs, largest first: m, n, k, warps, stages.
POINTER_TILES = {
    "hopper": [Tiles(128, 128, 64, 8, 3), Tiles(64, 64, 64, 4, 3)],
    "a100": [Tiles(128, 256, 64, 8, 3), Tiles(64, 64, 64, 4, 3)],
    "consumer": [Tiles(128, 128, 32, 4, 3), Tiles(64, 64, 64, 4, 3)],
    "turing": [Tiles(64, 64, 32, 4, 2)],
    "amd": [Tiles(128, 128, 64, 4, 2), Tiles(64, 64, 64, 4, 2)],
}
# --8<-- [end:tiles]
FLOAT32_TILES = {
    "hopper": [Tiles(128, 128, 32, 8, 3), Tiles(64, 64, 32, 4, 3)],
    "a100": [Tiles(128, 128, 32, 8, 3), Tiles(64, 64, 32, 4, 3)],
}
SMALL_FLOAT32_TILES = [Tiles(64, 64, 32, 4, 2)]


# --8<-- [start:kernel]
@triton.jit
def strided_kernel(
    a_ptr, b_ptr, c_ptr, before_ptr, bias_ptr, bias_stride, M, N, K,
    batch_shape, a_batch_strides, b_batch_strides,
    stride_am, stride_ak, stride_bk, stride_bn,
    ACTIVATION: tl.constexpr, PRECISION: tl.constexpr, INDEX: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    down = tl.cdiv(tl.cast(M, INDEX), BLOCK_M)
    across = tl.cdiv(tl.cast(N, INDEX), BLOCK_N)
    program = tl.program_id(0).to(INDEX)
    batch = program // (down * across)
    tile_row, tile_col = grouped_tile(program % (down * across), down, across, 8)
    rows = tile_row * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    cols = tile_col * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    ks = tl.arange(0, BLOCK_K).to(INDEX)
    a_ptr += strided_offsets(batch, batch_shape, a_batch_strides)
    b_ptr += strided_offsets(batch, batch_shape, b_batch_strides)
    a_ptrs = a_ptr + rows * stride_am + ks[None, :] * stride_ak
    b_ptrs = b_ptr + ks[:, None] * stride_bk + cols * stride_bn

    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, tl.cast(K, INDEX), BLOCK_K):
        in_k = ks < K - start
        a = tl.load(a_ptrs, mask=(rows < M) & in_k[None, :], other=0)
        b = tl.load(b_ptrs, mask=in_k[:, None] & (cols < N), other=0)
        acc = tl.dot(a, b, acc, input_precision=PRECISION)
        a_ptrs += BLOCK_K * tl.cast(stride_ak, INDEX)
        b_ptrs += BLOCK_K * tl.cast(stride_bk, INDEX)

    if bias_ptr is not None:
        acc += tl.load(bias_ptr + cols * bias_stride, mask=cols < N).to(tl.float32)
    offsets, in_bounds = (batch * M + rows) * N + cols, (rows < M) & (cols < N)
    if before_ptr is not None:
        tl.store(before_ptr + offsets, acc, mask=in_bounds)
    if ACTIVATION is not None:
        acc = ACTIVATION(acc)
    tl.store(c_ptr + offsets, acc, mask=in_bounds)
    # --8<-- [end:kernel]


def matmul_strided(
    a: torch.Tensor,
    b: torch.Tensor,
    out: torch.Tensor,
    bias: torch.Tensor | None = None,
    activation: triton.JITFunction | None = None,
    before: torch.Tensor | None = None,
    tiles: Tiles | None = None,
    precision: str = "ieee",
) -> torch.Tensor:
    """Write activation(a @ b + bias) to `out`, and a @ b + bias to any `before`.

    `a` and `b` have the same one or more batch dimensions; the outputs are contiguous.
    """
    (*batch, M, K), N = a.shape, b.shape[-1]
    if not batch or b.shape != (*batch, K, N) or (bias is not None and len(bias) != N):
        raise ValueError("a, b and bias must match, with at least one batch dimension")
    for x in [out] if before is None else [out, before]:
        if x.shape != (*batch, M, N) or not x.is_contiguous():
            raise ValueError(f"outputs must be contiguous, of shape {[*batch, M, N]}")
    if tiles is None and a.dtype == torch.float32:
        choices = FLOAT32_TILES.get(card_family(), SMALL_FLOAT32_TILES)
        tiles = largest_that_fills(choices, out)
    tiles = tiles or choose_tiles(POINTER_TILES, out)
    n_tiles = a.shape[:-2].numel() * triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n)
    index = index_type(a, b, out, out if bias is None else bias)
    if max(M, N, K) >= 2**30:  # rounding up to whole tiles must not overflow either
        index = tl.int64
    strided_kernel[(n_tiles,)](
        a, b, out, before, bias, 0 if bias is None else bias.stride(0), M, N, K,
        tuple(batch), a.stride()[:-2], b.stride()[:-2],
        *a.stride()[-2:], *b.stride()[-2:],
        activation, precision, index, **tiles.options(),
    )  # fmt: skip
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (2, 99, 71), device=device).float()
    b = torch.randint(-3, 4, (2, 201, 71), device=device).float().mT
    out = matmul_strided(a, b, a.new_empty(2, 99, 201), activation=relu)
    print("equal to PyTorch:", torch.equal(out, (a @ b).relu()))
