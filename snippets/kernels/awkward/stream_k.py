"""Stream-K: whole tiles for the full waves, then even shares of the tail's steps."""

from math import ceil

import torch
import triton
import triton.language as tl

from snippets.kernels.awkward.pieces import result_for, sum_steps
from snippets.kernels.basics.fill import fill
from snippets.kernels.device import sm_count
from snippets.kernels.grid_layout.grouped import grouped_tile
from snippets.kernels.matmul.choosing import choose_tiles
from snippets.kernels.matmul.describing import describe
from snippets.kernels.matmul.fused import DESCRIPTOR_TILES, describe_operand, halves
from snippets.kernels.matmul.shapes import Tiles, matmul_sizes


@triton.jit
def corner(tile, M, N, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr):
    row, col = grouped_tile(tile, tl.cdiv(M, BLOCK_M), tl.cdiv(N, BLOCK_N), 16)
    return row * BLOCK_M, col * BLOCK_N


@triton.jit
def store_tile(c_desc, row, col, left, right):
    c_desc.store([row, col], left.to(c_desc.dtype))
    c_desc.store([row, col + left.shape[1]], right.to(c_desc.dtype))


@triton.jit
def slot(parts_ptr, index, half):
    """Pointers to slot `index` of the parts. A slot has the shape of `half`."""
    rows, cols = tl.arange(0, half.shape[0]), tl.arange(0, half.shape[1])
    return parts_ptr + (index * half.shape[0] + rows[:, None]) * half.shape[1] + cols


# --8<-- [start:kernel]
@triton.jit(do_not_specialize=["whole", "tail", "share"])
def stream_k_kernel(
    a_desc, b_desc, c_desc, parts_ptr, ready_ptr, M, N, K, whole, tail, share,
    A_T: tl.constexpr, B_T: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    steps, programs = tl.cdiv(K, BLOCK_K), tl.num_programs(0)
    for tile in tl.range(tl.program_id(0), whole, programs, flatten=True):
        row, col = corner(tile, M, N, BLOCK_M, BLOCK_N)
        acc = sum_steps(
            a_desc, b_desc, row, col, 0, steps, A_T, B_T, BLOCK_M, BLOCK_N, BLOCK_K
        )
        left, right = halves(acc)
        store_tile(c_desc, row, col, left, right)

    # Lay the tail's steps end to end. Ours are those from `begin` up to `end`.
    ticket = tl.atomic_add(ready_ptr + programs, 1, sem="relaxed")
    begin = ticket * share
    end = tl.minimum(begin + share, tail * steps)
    while end > begin:  # our last piece first, since another program may wait for it
        nth = (end - 1) // steps
        start, stop = tl.maximum(begin - nth * steps, 0), end - nth * steps
        row, col = corner(whole + nth, M, N, BLOCK_M, BLOCK_N)
        acc = sum_steps(
            a_desc, b_desc, row, col, start, stop, A_T, B_T, BLOCK_M, BLOCK_N, BLOCK_K
        )
        left, right = halves(acc)  # a whole part beside acc would not fit the registers
        if stop < steps:  # a later ticket will finish this tile
            tl.store(slot(parts_ptr, 2 * ticket, left), left)
            tl.store(slot(parts_ptr, 2 * ticket + 1, right), right)
            tl.debug_barrier()  # every warp has stored before one thread says so
            tl.atomic_xchg(ready_ptr + ticket, 1, sem="release")
        else:
            for earlier in range(nth * steps // share, ticket):
                while tl.atomic_add(ready_ptr + earlier, 0, sem="acquire") == 0:
                    pass
                left += tl.load(slot(parts_ptr, 2 * earlier, left))
                right += tl.load(slot(parts_ptr, 2 * earlier + 1, right))
            store_tile(c_desc, row, col, left, right)
        end = nth * steps
        # --8<-- [end:kernel]


# --8<-- [start:share]
def share_of_tail(tail: int, steps: int, programs: int) -> int:
    """How many steps each program takes, of `tail` tiles with `steps` steps each."""
    even = ceil(tail * steps / programs)
    return max(even, ceil(steps / 4))  # smaller shares would be too many parts to add
    # --8<-- [end:share]


def matmul_stream_k(
    a: torch.Tensor,
    b: torch.Tensor,
    tiles: Tiles | None = None,
    programs: int | None = None,
    out: torch.Tensor | None = None,
) -> torch.Tensor:
    """a @ b for 16-bit matrices with aligned rows or columns, N a multiple of 8.

    Any number of `programs` is safe. The default, one an SM, is the one to use.
    """
    M, N, K = matmul_sizes(a, b)
    c = result_for(a, b, out)
    tiles = tiles or choose_tiles(DESCRIPTOR_TILES, c)
    programs = sm_count(a.device) if programs is None else programs
    if not 1 <= programs <= 4096:
        raise ValueError(f"programs must be from 1 to 4,096, not {programs}")
    a_desc, a_t = describe_operand(a[None], tiles.m, tiles.k)
    b_desc, b_t = describe_operand(b[None], tiles.k, tiles.n)
    c_desc = describe(c, [tiles.m, tiles.n // 2])
    n_tiles = triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n)
    tail, steps = n_tiles % programs, triton.cdiv(K, tiles.k)
    share = share_of_tail(tail, steps, programs)
    if programs * share >= 2**31:
        raise ValueError(f"K = {K} is too many steps for {programs} programs to count")
    n_parts = max(triton.cdiv(tail * steps, share) - 1, 1)  # the last share leaves none
    parts = a.new_empty(2 * n_parts, tiles.m, tiles.n // 2, dtype=torch.float32)
    ready = a.new_empty(programs + 1, dtype=torch.int32)  # the last counts the tickets
    fill(ready, 0)
    stream_k_kernel[(programs,)](
        a_desc, b_desc, c_desc, parts, ready, M, N, K, n_tiles - tail, tail, share,
        a_t, b_t, **tiles.options(),
    )  # fmt: skip
    return c


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (16, 40), device=device).half()
    b = torch.randint(-3, 4, (40, 32), device=device).half()
    c = matmul_stream_k(a, b, Tiles(16, 16, 16), programs=3)
    print("equal to PyTorch:", torch.equal(c, a @ b))
