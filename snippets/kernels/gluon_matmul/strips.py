"""The specialised matmul with a tile of two strips: 128 columns, and 16, 32 or 64."""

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

# For each width of tile, the slots that fit an SM beside the result's buffers.
STAGES_OF_WIDTH = {144: 5, 160: 5, 192: 4}


@gluon.jit
def strips_worker(
    a, ring, result, sizes, HALF: gl.constexpr, WIDTH: gl.constexpr,
    A_T: gl.constexpr, B_T: gl.constexpr, BIASED: gl.constexpr,
):  # fmt: skip
    b_wide, b_narrow, full, free = ring
    c_desc, c_narrow_desc, c, c_narrow, bias_ptr = result
    STAGES: gl.constexpr = full.shape[0]
    step = 0
    for tile in range(gl.program_id(0), tiles_in(sizes, WIDTH), gl.num_programs(0)):
        row, col = corner_of(tile, sizes, WIDTH)
        wide, narrow = warpgroup_zeros(64, 128), warpgroup_zeros(64, WIDTH - 128)
        if BIASED:
            wide_bias = bias_for(wide, bias_ptr, col, sizes[1])
            narrow_bias = bias_for(narrow, bias_ptr, col + 128, sizes[1])
        # --8<-- [start:loop]
        for k in range(0, sizes[2], BLOCK_K):
            slot, lap = step % STAGES, step // STAGES
            mbarrier.wait(full.index(slot), phase=lap % 2)
            x = upright(a, slot, A_T)
            first = warpgroup_mma(x, upright(b_wide, slot, B_T), wide, is_async=True)
            last = warpgroup_mma(x, upright(b_narrow, slot, B_T), narrow, is_async=True)
            wide, narrow = warpgroup_mma_wait(2, deps=[first, last])
            mbarrier.arrive(free.index((step + STAGES - 1) % STAGES), pred=k > 0)
            step += 1
        # --8<-- [end:loop]
        wide, narrow = warpgroup_mma_wait(0, deps=[wide, narrow])
        mbarrier.arrive(free.index((step - 1) % STAGES))

        if BIASED:
            wide, narrow = wide + wide_bias, narrow + narrow_bias
        halves, row = halves_of(wide), row + 64 * HALF
        for i in gl.static_range(2):
            send(c_desc, c.index(2 * HALF + i), halves[i], row, col + 64 * i)
        send(c_narrow_desc, c_narrow.index(HALF), narrow, row, col + 128)
    tma.store_wait(0)


@gluon.jit(do_not_specialize=["M", "K"])
def strips_kernel(
    a_desc, b_desc, b_narrow_desc, c_desc, c_narrow_desc, bias_ptr, M, N, K,
    WIDTH: gl.constexpr, STAGES: gl.constexpr, A_T: gl.constexpr, B_T: gl.constexpr,
    BIASED: gl.constexpr,
):  # fmt: skip
    top, bottom = slots_for(a_desc, STAGES), slots_for(a_desc, STAGES)
    b_wide, b_narrow = slots_for(b_desc, STAGES), slots_for(b_narrow_desc, STAGES)
    full, free = barriers(STAGES, ARRIVALS=1), barriers(STAGES, ARRIVALS=2)
    c, c_narrow = slots_for(c_desc, 4), slots_for(c_narrow_desc, 2)
    ring, sizes = (b_wide, b_narrow, full, free), (M, N, K)
    result = (c_desc, c_narrow_desc, c, c_narrow, bias_ptr)
    a_parts = ((a_desc, top), (a_desc, bottom))
    b_parts = ((b_desc, b_wide), (b_narrow_desc, b_narrow))
    ZERO: gl.constexpr = 0
    ONE: gl.constexpr = 1
    gl.warp_specialize(
        [
            (strips_worker, (top, ring, result, sizes, ZERO, WIDTH, A_T, B_T, BIASED)),
            (
                strips_worker,
                (bottom, ring, result, sizes, ONE, WIDTH, A_T, B_T, BIASED),
            ),
            (feed, (a_parts, b_parts, full, free, sizes, WIDTH, A_T, B_T)),
        ],
        worker_num_warps=[4, 1],
        worker_num_regs=[232, 40],
    )


def matmul_strips(
    a: torch.Tensor, b: torch.Tensor, width: int = 192,
    bias: torch.Tensor | None = None, out: torch.Tensor | None = None,
) -> torch.Tensor:  # fmt: skip
    """a @ b + bias: 16-bit matrices with aligned rows or columns, N a multiple of 8."""
    M, N, K = matmul_sizes(a, b)
    if width not in STAGES_OF_WIDTH:
        raise ValueError(f"width must be one of {list(STAGES_OF_WIDTH)}, not {width}")
    c = checked_result(a, b, bias, out)
    a_desc, a_t = describe_part(a, 64, 64)
    b_desc, b_t = describe_part(b, 64, 128)
    b_narrow_desc, _ = describe_part(b, 64, width - 128)
    c_descs = describe_shared(c, [64, 64]), describe_shared(c, [64, width - 128])
    require_hopper()
    n_tiles = triton.cdiv(M, 128) * triton.cdiv(N, width)
    strips_kernel[(min(n_tiles, sm_count(a.device)),)](
        a_desc, b_desc, b_narrow_desc, *c_descs, c if bias is None else bias, M, N, K,
        width, STAGES_OF_WIDTH[width], a_t, b_t, bias is not None, num_warps=4,
    )  # fmt: skip
    return c


if __name__ == "__main__":
    require_hopper()
    a = torch.randint(-3, 4, (300, 520), device="cuda").half()
    b = torch.randint(-3, 4, (520, 392), device="cuda").half()
    print("equal to PyTorch:", torch.equal(matmul_strips(a, b), a @ b))
