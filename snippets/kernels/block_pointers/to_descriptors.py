"""The block-pointer matmul, ported to descriptors that the kernel makes itself."""

import torch
import triton
import triton.language as tl

from snippets.kernels.block_pointers.launcher import launch_on_tiles
from snippets.kernels.matmul.describing import describable
from snippets.kernels.matmul.shapes import Tiles


@triton.jit
def to_descriptors_kernel(
    a_ptr, b_ptr, c_ptr, M, N, K, stride_am, stride_bk,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    # --8<-- [start:body]
    row, col = tl.program_id(1) * BLOCK_M, tl.program_id(0) * BLOCK_N
    a_desc = tl.make_tensor_descriptor(
        a_ptr, shape=(M, K), strides=(stride_am, 1), block_shape=(BLOCK_M, BLOCK_K)
    )
    b_desc = tl.make_tensor_descriptor(
        b_ptr, shape=(K, N), strides=(stride_bk, 1), block_shape=(BLOCK_K, BLOCK_N)
    )
    acc = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for k in range(0, K, BLOCK_K):
        a = a_desc.load([row, k])
        b = b_desc.load([k, col])
        acc = tl.dot(a, b, acc)
    c_desc = tl.make_tensor_descriptor(
        c_ptr, shape=(M, N), strides=(N, 1), block_shape=(BLOCK_M, BLOCK_N)
    )
    c_desc.store([row, col], acc.to(c_ptr.dtype.element_ty))
    # --8<-- [end:body]


# --8<-- [start:launcher]
def matmul_to_descriptors(
    a: torch.Tensor, b: torch.Tensor, tiles: Tiles | None = None
) -> torch.Tensor:
    """a @ b for 16-bit matrices whose rows, and the result's, are 16-byte aligned."""
    # Nothing else checks: a descriptor made in a kernel trusts what it is told.
    if not (describable(a) and describable(b) and b.shape[-1] % 8 == 0):
        raise ValueError("each row of a, b and a @ b must start on a 16-byte boundary")

    def allocate(size: int, alignment: int, stream: int | None) -> torch.Tensor:
        return a.new_empty(size, dtype=torch.int8)

    triton.set_allocator(allocate)  # for the memory that the descriptors live in
    return launch_on_tiles(to_descriptors_kernel, a, b, tiles)
    # --8<-- [end:launcher]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    a = torch.randint(-3, 4, (100, 72), device=device).half()
    print(
        "equal to PyTorch:", torch.equal(matmul_to_descriptors(a, a[:72]), a @ a[:72])
    )
