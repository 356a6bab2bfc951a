# Exercise: strided-copy
"""Return a contiguous copy of x, a float32 matrix with any strides.

This is what x.contiguous() does.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def strided_copy_kernel(
    x_ptr, out_ptr, n_rows, n_cols, stride_row, stride_col, TILE: tl.constexpr,
):  # fmt: skip
    # 1. This program's columns come from program_id(0), its rows from program_id(1).
    # 2. Make a tile of offsets into x, another into out, and a mask.
    pass


def strided_copy(x: torch.Tensor, tile: int = 16) -> torch.Tensor:
    out = x.new_empty(x.shape)
    grid = triton.cdiv(x.size(1), tile), triton.cdiv(x.size(0), tile)
    strided_copy_kernel[grid](x, out, *x.shape, *x.stride(), TILE=tile)
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.arange(60.0, device=device).view(5, 12)[:, ::2]
    print(strided_copy(x, tile=4).tolist())
