"""Split-K: several programs share each tile, and a second launch adds their parts."""

import torch
import triton
import triton.language as tl

from snippets.kernels.awkward.pieces import result_for, sum_steps
from snippets.kernels.matmul.describing import describe
from snippets.kernels.matmul.fused import describe_operand
from snippets.kernels.matmul.shapes import MODEST, Tiles, matmul_sizes


# --8<-- [start:kernel]
@triton.jit
def split_k_kernel(
    a_desc, b_desc, parts_desc, N, steps, share, A_T: tl.constexpr, B_T: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    tile, part, across = tl.program_id(0), tl.program_id(1), tl.cdiv(N, BLOCK_N)
    row, col = tile // across * BLOCK_M, tile % across * BLOCK_N
    start, stop = part * share, tl.minimum((part + 1) * share, steps)
    acc = sum_steps(
        a_desc, b_desc, row, col, start, stop, A_T, B_T, BLOCK_M, BLOCK_N, BLOCK_K
    )
    parts_desc.store([part, row, col], acc.reshape(1, BLOCK_M, BLOCK_N))  # in float32


@triton.jit
def add_parts_kernel(parts_ptr, c_ptr, size, n_parts, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK,), tl.float32)
    for _ in tl.range(n_parts, loop_unroll_factor=4):  # always in this order
        total += tl.load(parts_ptr + offsets, mask=offsets < size)
        parts_ptr += size
    tl.store(c_ptr + offsets, total, mask=offsets < size)
    # --8<-- [end:kernel]


def matmul_split_k(
    a: torch.Tensor, b: torch.Tensor, n_parts: int, tiles: Tiles = MODEST,
    out: torch.Tensor | None = None,
) -> torch.Tensor:  # fmt: skip
    """a @ b for 16-bit matrices with aligned rows or columns, N a multiple of 4."""
    M, N, K = matmul_sizes(a, b)
    if not 1 <= n_parts <= 65535:
        raise ValueError(f"n_parts must be from 1 to 65,535, not {n_parts}")
    a_desc, a_t = describe_operand(a[None], tiles.m, tiles.k)
    b_desc, b_t = describe_operand(b[None], tiles.k, tiles.n)
    steps = triton.cdiv(K, tiles.k)
    share = triton.cdiv(steps, n_parts)
    n_parts = triton.cdiv(steps, share)  # leave out any that would be empty
    parts, c = a.new_empty(n_parts, M, N, dtype=torch.float32), result_for(a, b, out)
    split_k_kernel[triton.cdiv(M, tiles.m) * triton.cdiv(N, tiles.n), n_parts](
        a_desc, b_desc, describe(parts, [1, tiles.m, tiles.n]),
        N, steps, share, a_t, b_t, **tiles.options(),
    )  # fmt: skip
    add_parts_kernel[(triton.cdiv(M * N, 1024),)](parts, c, M * N, n_parts, 1024)
    return c


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (8, 104), device=device).half()
    b = torch.randint(-3, 4, (104, 8), device=device).half()
    print("equal to PyTorch:", torch.equal(matmul_split_k(a, b, 4), a @ b))
