"""Some of the steps of one tile: the piece of work that every schedule deals out."""

import torch
import triton
import triton.language as tl

from snippets.kernels.matmul.fused import load_tile


# --8<-- [start:sum]
@triton.jit
def sum_steps(
    a_desc, b_desc, row, col, start, stop, A_T: tl.constexpr, B_T: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    """What the steps from `start` up to `stop` add to the tile at `row`, `col`."""
    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for step in range(start, stop):
        a = load_tile(a_desc, 0, row, step * BLOCK_K, A_T)
        b = load_tile(b_desc, 0, step * BLOCK_K, col, B_T)
        acc = tl.dot(a, b, acc)
    return acc
    # --8<-- [end:sum]


def result_for(
    a: torch.Tensor, b: torch.Tensor, out: torch.Tensor | None
) -> torch.Tensor:
    """Where a @ b goes: `out`, or a new matrix."""
    shape = len(a), b.shape[1]
    if out is None:
        return a.new_empty(shape)
    if (out.shape, out.dtype) != (shape, a.dtype) or not out.is_contiguous():
        raise ValueError(f"out must be contiguous {a.dtype}, of shape {list(shape)}")
    return out
