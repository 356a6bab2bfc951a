"""Rows of length 1, with a backward pass."""

from typing import Any

import torch
import triton
import triton.language as tl

from snippets.kernels.own.mended import inputs, reference, unit_rows

__all__ = ["inputs", "mine", "reference"]


# --8<-- [start:kernel]
@triton.jit
def unit_rows_backward_kernel(x_ptr, dy_ptr, dx_ptr, n_cols, BLOCK: tl.constexpr):
    cols = tl.arange(0, BLOCK)
    in_row = cols < n_cols
    offsets = tl.program_id(0).to(tl.int64) * n_cols + cols
    x = tl.load(x_ptr + offsets, mask=in_row, other=0.0).to(tl.float32)
    dy = tl.load(dy_ptr + offsets, mask=in_row, other=0.0).to(tl.float32)
    length = tl.sqrt(tl.sum(x * x))
    y = x / length
    dx = (dy - y * tl.sum(y * dy)) / length
    tl.store(dx_ptr + offsets, dx, mask=in_row)


class UnitRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(x)
        return unit_rows(x)

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        # Autograd chooses the strides of dy, and this kernel takes none.
        x, dy = ctx.saved_tensors[0].contiguous(), dy.contiguous()
        dx, (n_rows, n_cols) = torch.empty_like(x), x.shape
        block = triton.next_power_of_2(n_cols)
        unit_rows_backward_kernel[(n_rows,)](x, dy, dx, n_cols, block)
        return dx


mine = UnitRows.apply
# --8<-- [end:kernel]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.tensor([[3.0, 4.0]], device=device, requires_grad=True)
    mine(x).sum().backward()
    print(x.grad)
