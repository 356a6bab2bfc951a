"""Holds a bias's gradient against PyTorch's, which a card sums in float32."""

import torch
import triton
import triton.language as tl


@triton.jit
def column_sums(x, out, ROWS: tl.constexpr, COLS: tl.constexpr):
    rows, cols = tl.arange(0, ROWS), tl.arange(0, COLS)
    tile = tl.load(x + rows[:, None] * COLS + cols[None, :])
    tl.store(out + cols, tl.sum(tile.to(tl.float32), 0))


torch.manual_seed(0)
norm = torch.nn.LayerNorm(16).to(device="cuda", dtype=torch.float16)
x, grad = torch.rand(2, 2048, 16, device="cuda").half()
norm(x).backward(grad)
mine = torch.empty_like(norm.bias)
column_sums[(1,)](grad, mine, 2048, 16)
torch.testing.assert_close(mine, norm.bias.grad)
