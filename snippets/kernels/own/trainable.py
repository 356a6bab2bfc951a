"""Rows of length 1, with a backward pass."""

from typing import Any

import torch
import triton
import triton.language as tl


# --8<-- [start:kernel]
@triton.jit
def forward_kernel(x_ptr, y_ptr, length_ptr, n_cols, BLOCK: tl.constexpr):
    row, cols = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    offsets, in_row = row * n_cols + cols, cols < n_cols
    x = tl.load(x_ptr + offsets, mask=in_row, other=0.0).to(tl.float32)
    length = tl.sqrt(tl.sum(x * x))
    tl.store(y_ptr + offsets, x / length, mask=in_row)
    tl.store(length_ptr + row, length)  # kept for the backward pass


@triton.jit
def backward_kernel(y_ptr, length_ptr, dy_ptr, dx_ptr, n_cols, BLOCK: tl.constexpr):
    row, cols = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    offsets, in_row = row * n_cols + cols, cols < n_cols
    y = tl.load(y_ptr + offsets, mask=in_row, other=0.0).to(tl.float32)
    dy = tl.load(dy_ptr + offsets, mask=in_row, other=0.0).to(tl.float32)
    dx = (dy - y * tl.sum(y * dy)) / tl.load(length_ptr + row)
    tl.store(dx_ptr + offsets, dx, mask=in_row)


class UnitRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> torch.Tensor:
        n_rows, n_cols = x.shape
        if not x.is_contiguous() or n_cols > 16384:
            raise ValueError("x must be contiguous, and its rows must fit a block")
        y, lengths = torch.empty_like(x), x.new_empty(n_rows, dtype=torch.float32)
        ctx.block = triton.next_power_of_2(n_cols)
        forward_kernel[(n_rows,)](x, y, lengths, n_cols, ctx.block)
        ctx.save_for_backward(y, lengths)
        return y

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        y, lengths = ctx.saved_tensors
        dy = dy.contiguous()  # autograd chooses its strides, so it cannot be refused
        dx = torch.empty_like(y)
        backward_kernel[(len(y),)](y, lengths, dy, dx, y.size(1), ctx.block)
        return dx


mine = UnitRows.apply
# --8<-- [end:kernel]


def reference(x: torch.Tensor) -> torch.Tensor:
    return x / x.norm(dim=1, keepdim=True)


def inputs(size: int, device: str) -> tuple[torch.Tensor]:
    return (torch.randn(size + 2, size, device=device).half(),)


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.tensor([[3.0, 4.0]], device=device, requires_grad=True)
    mine(x).sum().backward()
    print(x.grad)
