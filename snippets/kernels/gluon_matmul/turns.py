"""A matmul whose two workers take turns: one multiplies while the other writes."""

import torch
import triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import (
    mbarrier,
    tma,
    warpgroup_mma,
    warpgroup_mma_wait,
)

from snippets.kernels.device import sm_count
from snippets.kernels.gluon_matmul.feeding import (
    corner_of,
    describe_part,
    feed,
    tiles_in,
    upright,
)
from snippets.kernels.gluon_matmul.finishing import (
    bias_for,
    checked_result,
    halves_of,
    send,
    warpgroup_zeros,
)
from snippets.kernels.gluon_matmul.parts import BLOCK_K, barriers, slots_for
from snippets.kernels.hopper import describe_shared, require_hopper
from snippets.kernels.matmul.shapes import matmul_sizes

SIDE = gl.constexpr(128)


# --8<-- [start:worker]
@gluon.jit
def turns_worker(
    ring, turn, result, sizes, ME: gl.constexpr, A_T: gl.constexpr, B_T: gl.constexpr,
    BIASED: gl.constexpr, ACTIVATION: gl.constexpr, KEEP: gl.constexpr,
):  # fmt: skip
    a, b, full, free = ring
    c_desc, before_desc, buffers, bias_ptr = result
    STAGES: gl.constexpr = full.shape[0]
    first, programs = gl.program_id(0), gl.num_programs(0)
    nth = ME + 0  # of this program's tiles. Every other one is ours.
    for tile in range(first + ME * programs, tiles_in(sizes, SIDE), 2 * programs):
        row, col = corner_of(tile, sizes, SIDE)
        sums = warpgroup_zeros(SIDE, SIDE)
        if BIASED:
            bias = bias_for(sums, bias_ptr, col, sizes[1])

        # Wait until the other has started its last product. Tile 0 does not wait.
        mbarrier.wait(turn.index(ME), phase=(nth // 2 + 1 - ME) % 2)
        step = nth * gl.cdiv(sizes[2], BLOCK_K)
        for k in range(0, sizes[2], BLOCK_K):
            slot, lap = step % STAGES, step // STAGES
            mbarrier.wait(full.index(slot), phase=lap % 2)
            x, y = upright(a, slot, A_T), upright(b, slot, B_T)
            started = warpgroup_mma(x, y, sums, is_async=True)
            sums = warpgroup_mma_wait(1, deps=[started])
            mbarrier.arrive(free.index((step + STAGES - 1) % STAGES), pred=k > 0)
            step += 1
        mbarrier.arrive(turn.index(1 - ME))
        sums = warpgroup_mma_wait(0, deps=[sums])
        mbarrier.arrive(free.index((step - 1) % STAGES))
        nth += 2
        # --8<-- [end:worker]

        halves = halves_of(sums + bias if BIASED else sums)
        for i in gl.static_range(2):
            half, left = halves[i], col + 64 * i
            if KEEP:
                send(before_desc, buffers.index(2 * ME), half, row, left)
            if ACTIVATION is not None:
                half = ACTIVATION(half)
            send(c_desc, buffers.index(2 * ME + (1 if KEEP else i)), half, row, left)
    tma.store_wait(0)


@gluon.jit(do_not_specialize=["M", "K"])
def turns_kernel(
    a_desc, b_desc, c_desc, before_desc, bias_ptr, M, N, K,
    A_T: gl.constexpr, B_T: gl.constexpr,
    BIASED: gl.constexpr, F: gl.constexpr, KEEP: gl.constexpr,
):  # fmt: skip
    a, b = slots_for(a_desc, 5), slots_for(b_desc, 5)
    full, free = barriers(5, ARRIVALS=1), barriers(5, ARRIVALS=1)
    ring, turn, sizes = (a, b, full, free), barriers(2, ARRIVALS=1), (M, N, K)
    result = (c_desc, before_desc, slots_for(c_desc, 4), bias_ptr)
    ZERO: gl.constexpr = 0
    ONE: gl.constexpr = 1
    gl.warp_specialize(
        [
            (
                turns_worker,
                (ring, turn, result, sizes, ZERO, A_T, B_T, BIASED, F, KEEP),
            ),
            (turns_worker, (ring, turn, result, sizes, ONE, A_T, B_T, BIASED, F, KEEP)),
            (feed, (((a_desc, a),), ((b_desc, b),), full, free, sizes, SIDE, A_T, B_T)),
        ],
        worker_num_warps=[4, 1],
        worker_num_regs=[232, 40],
    )


def matmul_turns(
    a: torch.Tensor, b: torch.Tensor, bias: torch.Tensor | None = None,
    activation: triton.JITFunction | None = None, before: torch.Tensor | None = None,
    out: torch.Tensor | None = None,
) -> torch.Tensor:  # fmt: skip
    """activation(a @ b + bias), with a @ b + bias written to any `before`.

    The matrices are 16-bit, with aligned rows or columns, and N is a multiple of 8.
    """
    M, N, K = matmul_sizes(a, b)
    c = checked_result(a, b, bias, out)
    kept = c if before is None else checked_result(a, b, None, before)
    a_desc, a_t = describe_part(a, 128, 64)
    b_desc, b_t = describe_part(b, 64, 128)
    c_descs = describe_shared(c, [128, 64]), describe_shared(kept, [128, 64])
    require_hopper()
    n_tiles = triton.cdiv(M, 128) * triton.cdiv(N, 128)
    turns_kernel[(min(n_tiles, sm_count(a.device)),)](
        a_desc, b_desc, *c_descs, c if bias is None else bias, M, N, K, a_t, b_t,
        bias is not None, activation, before is not None, num_warps=4,
    )  # fmt: skip
    return c


if __name__ == "__main__":
    require_hopper()
    a = torch.randint(-3, 4, (300, 520), device="cuda").half()
    b = torch.randint(-3, 4, (520, 392), device="cuda").half()
    print("equal to PyTorch:", torch.equal(matmul_turns(a, b), a @ b))
