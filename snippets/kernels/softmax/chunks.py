"""Softmax of rows of an awkward width, held in registers as several aligned blocks."""

import math

import torch
import triton
import triton.language as tl

from snippets.kernels.device import sm_count
from snippets.kernels.softmax.shapes import matrix_shape

# A row in float32, with room to work, must fit the 65,536 registers of an SM.
LONGEST_ROW = 49152


# --8<-- [start:exp]
@triton.jit
def quick_exp(x):
    """exp in two instructions. `tl.exp` takes five, to keep results below 1e-38."""
    return tl.exp2(x * 1.4426950408889634)
    # --8<-- [end:exp]


# --8<-- [start:kernel]
@triton.jit
def softmax_of_tile(
    x_ptr, out_ptr, tile, n_rows, n_cols, ROWS: tl.constexpr, BLOCK: tl.constexpr,
    CHUNKS: tl.constexpr, PACKET: tl.constexpr, ENDS: tl.constexpr,
):  # fmt: skip
    rows = tl.cast(tile, tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    start, is_row = rows * n_cols, rows < n_rows

    # Cut each row into a head of up to 7 elements, an aligned middle, and a tail.
    aligned = (start + PACKET - 1) // PACKET * PACKET
    head = (aligned - start).to(tl.int32)
    middle = tl.maximum(n_cols - head, 0) // PACKET * PACKET
    if ENDS:
        lanes = tl.arange(0, 16)[None, :]  # 8 for the head, 8 for the tail
        ends = tl.where(lanes < 8, lanes, head + middle + lanes - 8)
        in_ends = ((lanes < head) | (lanes >= 8)) & (ends < n_cols) & is_row
        x_ends = tl.load(x_ptr + start + ends, in_ends, -float("inf")).to(tl.float32)

    cols = tl.arange(0, BLOCK)[None, :]
    x_ptrs, out_ptrs = x_ptr + aligned + cols, out_ptr + aligned + cols
    in_last = is_row & ((CHUNKS - 1) * BLOCK + cols < middle)  # the others are full
    chunks, maxes = (), tl.full([ROWS, BLOCK], -float("inf"), tl.float32)
    for i in tl.static_range(CHUNKS):  # unrolled, so the tuple is just registers
        if i < CHUNKS - 1:
            x = tl.load(x_ptrs + i * BLOCK, is_row, 0.0)
        else:
            x = tl.where(in_last, tl.load(x_ptrs + i * BLOCK, in_last), -float("inf"))
        chunks += (x.to(tl.float32),)
        maxes = tl.maximum(maxes, chunks[i])
    row_max = tl.max(maxes, 1, keep_dims=True)
    if ENDS:
        row_max = tl.maximum(row_max, tl.max(x_ends, 1, keep_dims=True))

    weights, sums = (), tl.zeros([ROWS, BLOCK], tl.float32)
    for i in tl.static_range(CHUNKS):
        weights += (quick_exp(chunks[i] - row_max),)
        sums += weights[i]
    row_sum = tl.sum(sums, 1, keep_dims=True)
    if ENDS:
        weight_ends = quick_exp(x_ends - row_max)
        row_sum += tl.sum(weight_ends, 1, keep_dims=True)

    scale = 1 / row_sum
    for i in tl.static_range(CHUNKS):
        inside = is_row if i < CHUNKS - 1 else in_last
        tl.store(out_ptrs + i * BLOCK, weights[i] * scale, inside)
    if ENDS:
        tl.store(out_ptr + start + ends, weight_ends * scale, in_ends)
        # --8<-- [end:kernel]


# --8<-- [start:ahead]
@triton.jit
def softmax_chunks_kernel(
    x_ptr, out_ptr, n_rows, n_cols,
    ROWS: tl.constexpr, BLOCK: tl.constexpr, CHUNKS: tl.constexpr,
    PACKET: tl.constexpr = 8, ENDS: tl.constexpr = True, STAGES: tl.constexpr = 1,
):  # fmt: skip
    first, n_tiles = tl.program_id(0), tl.cdiv(n_rows, ROWS)
    if STAGES == 1:
        softmax_of_tile(
            x_ptr, out_ptr, first, n_rows, n_cols, ROWS, BLOCK, CHUNKS, PACKET, ENDS
        )
    else:  # one program an SM, which loads its next rows while it works on this one
        for tile in tl.range(first, n_tiles, tl.num_programs(0), num_stages=STAGES):
            softmax_of_tile(
                x_ptr, out_ptr, tile, n_rows, n_cols, ROWS, BLOCK, CHUNKS, PACKET, ENDS
            )
            # --8<-- [end:ahead]


def softmax_chunks(
    x: torch.Tensor, rows: int = 1, block: int = 2048, num_warps: int = 8,
    stages: int = 1,
) -> torch.Tensor:  # fmt: skip
    """Softmax of each row of a contiguous matrix whose rows fit an SM's registers.

    Each stage past the first keeps a tile of rows in shared memory.
    """
    n_rows, n_cols = matrix_shape(x, widest=LONGEST_ROW)
    if block < 8:
        raise ValueError(f"block must hold a packet of 8, and {block} does not")
    out, programs = torch.empty_like(x), triton.cdiv(n_rows, rows)
    if stages > 1:
        programs = min(programs, sm_count(x.device))
    # A short row would be mostly ends, so it goes in whatever packets divide it.
    packet = 8 if n_cols > 128 else math.gcd(n_cols, 8)
    softmax_chunks_kernel[(programs,)](
        x, out, n_rows, n_cols, ROWS=rows, BLOCK=block,
        CHUNKS=max(triton.cdiv(n_cols // packet * packet, block), 1),
        PACKET=packet, ENDS=n_cols % packet != 0, STAGES=stages, num_warps=num_warps,
    )  # fmt: skip
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(softmax_chunks(torch.tensor([[1.0, 2.0, 3.0, 4.0]], device=device)).cpu())
    x = torch.randn(3, 10007, device=device)
    torch.testing.assert_close(softmax_chunks(x), x.softmax(-1))
