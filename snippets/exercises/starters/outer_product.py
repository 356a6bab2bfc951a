# Exercise: outer-product
"""Return the matrix out[i, j] = x[i] * y[j], for contiguous float32 vectors.

A tile of the result may read each element of x and y that it needs only once.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def outer_product_kernel(x_ptr, y_ptr, out_ptr, m, n, TILE: tl.constexpr):
    # program_id(0) picks the tile's columns, and program_id(1) its rows.
    # 1. Load this tile's piece of x, and its piece of y.
    # 2. Broadcast them against each other, and store the tile.
    pass


def outer_product(x: torch.Tensor, y: torch.Tensor, tile: int = 16) -> torch.Tensor:
    out = x.new_empty(len(x), len(y))
    grid = triton.cdiv(len(y), tile), triton.cdiv(len(x), tile)
    outer_product_kernel[grid](x, y, out, len(x), len(y), TILE=tile)
    return out


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, y = torch.arange(6.0, device=device), torch.arange(7.0, device=device)
    print(outer_product(x, y, tile=4).tolist())
