"""A matmul with block pointers, as much published code is. Triton 3.9 refuses it."""

import torch
import triton
import triton.language as tl

from snippets.kernels.block_pointers.launcher import launch_on_tiles
from snippets.kernels.matmul.shapes import Tiles


@triton.jit
def old_form_kernel(
    a_ptr, b_ptr, c_ptr, M, N, K, stride_am, stride_bk,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    # --8<-- [start:body]
    row, col = tl.program_id(1) * BLOCK_M, tl.program_id(0) * BLOCK_N
    a_block = tl.make_block_ptr(
        a_ptr, shape=(M, K), strides=(stride_am, 1), offsets=(row, 0),
        block_shape=(BLOCK_M, BLOCK_K), order=(1, 0),
    )  # fmt: skip
    b_block = tl.make_block_ptr(
        b_ptr, shape=(K, N), strides=(stride_bk, 1), offsets=(0, col),
        block_shape=(BLOCK_K, BLOCK_N), order=(1, 0),
    )  # fmt: skip
    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for _ in range(0, K, BLOCK_K):
        a = tl.load(a_block, boundary_check=(0, 1), padding_option="zero")
        b = tl.load(b_block, boundary_check=(0, 1), padding_option="zero")
        acc = tl.dot(a, b, acc)
        a_block = tl.advance(a_block, (0, BLOCK_K))
        b_block = tl.advance(b_block, (BLOCK_K, 0))
    c_block = tl.make_block_ptr(
        c_ptr, shape=(M, N), strides=(N, 1), offsets=(row, col),
        block_shape=(BLOCK_M, BLOCK_N), order=(1, 0),
    )  # fmt: skip
    tl.store(c_block, acc.to(c_ptr.dtype.element_ty), boundary_check=(0, 1))
    # --8<-- [end:body]


HAS_BLOCK_POINTERS = [int(n) for n in triton.__version__.split(".")[:2]] < [3, 9]


def matmul_old_form(
    a: torch.Tensor, b: torch.Tensor, tiles: Tiles | None = None
) -> torch.Tensor:
    """a @ b for 16-bit matrices with contiguous rows, on Triton before 3.9."""
    return launch_on_tiles(old_form_kernel, a, b, tiles)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.tensor([[1, 2], [3, 4]], dtype=torch.float16, device=device)
    if HAS_BLOCK_POINTERS:
        print(matmul_old_form(a, a).tolist())
    else:
        print(f"Triton {triton.__version__} has no block pointers")
