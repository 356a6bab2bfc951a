"""A loader for tiles of any width, whose operands come in parts, either way round."""

import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

from snippets.kernels.gluon_matmul.parts import BLOCK_K, BLOCK_M
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.hopper import async_load, describe_shared
from snippets.kernels.matmul.describing import describable


@gluon.jit
def tiles_in(sizes, WIDTH: gl.constexpr):
    return gl.cdiv(sizes[0], BLOCK_M) * gl.cdiv(sizes[1], WIDTH)


# --8<-- [start:order]
@gluon.jit
def corner_of(tile, sizes, WIDTH: gl.constexpr):
    down, across = gl.cdiv(sizes[0], BLOCK_M), gl.cdiv(sizes[1], WIDTH)
    # Both heights were picked by timing. Many waves need the taller to reuse b.
    if down * across < 3 * gl.num_programs(0):
        tile_row, tile_col = grouped_tile(tile, down, across, 2)
    else:
        tile_row, tile_col = grouped_tile(tile, down, across, 8)
    return tile_row * BLOCK_M, tile_col * WIDTH
    # --8<-- [end:order]


@gluon.jit
def fetch_part(part, slot, row, col, landed, TRANSPOSED: gl.constexpr):
    desc, slots = part
    if TRANSPOSED:
        async_load(desc, [col, row], landed, slots.index(slot))
    else:
        async_load(desc, [row, col], landed, slots.index(slot))


@gluon.jit
def upright(slots, slot, TRANSPOSED: gl.constexpr):
    """A slot's tile, as the product wants it. The tensor cores read it either way."""
    return slots.index(slot).permute((1, 0)) if TRANSPOSED else slots.index(slot)


@gluon.jit
def feed(
    a_parts, b_parts, full, free, sizes,
    WIDTH: gl.constexpr, A_T: gl.constexpr, B_T: gl.constexpr,
):  # fmt: skip
    """A part is a descriptor and its slots. A's are 64 rows apart, B's 128 columns."""
    STAGES: gl.constexpr = full.shape[0]
    step = 0
    for tile in range(gl.program_id(0), tiles_in(sizes, WIDTH), gl.num_programs(0)):
        row, col = corner_of(tile, sizes, WIDTH)
        for k in range(0, sizes[2], BLOCK_K):
            slot, lap = step % STAGES, step // STAGES
            mbarrier.wait(free.index(slot), phase=(lap + 1) % 2)
            landed = full.index(slot)
            mbarrier.expect(landed, (BLOCK_M + WIDTH) * BLOCK_K * 2)
            for i in gl.static_range(len(a_parts)):
                fetch_part(a_parts[i], slot, row + 64 * i, k, landed, A_T)
            for i in gl.static_range(len(b_parts)):
                fetch_part(b_parts[i], slot, k, col + 128 * i, landed, B_T)
            step += 1


def describe_part(
    x: torch.Tensor, rows: int, cols: int
) -> tuple[TensorDescriptor, bool]:
    """A descriptor of `x`, or else of its transpose, and whether it is the latter."""
    if describable(x):
        return describe_shared(x, [rows, cols]), False
    return describe_shared(x.T, [cols, rows]), True
