"""A norm with an autograd.Function, and atomics for the weights' gradients."""

import torch
import triton
import triton.language as tl

DTYPE = torch.float16


@triton.jit
def forward(X, W, B, Y, stats, stride, n, eps, BLOCK: tl.constexpr):
    row, cols = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(X + row * stride + cols, cols < n, 0.0).to(tl.float32)
    mean = tl.sum(x) / n
    centred = tl.where(cols < n, x - mean, 0.0)
    rstd = tl.rsqrt(tl.sum(centred * centred) / n + eps)
    tl.store(stats + 2 * row, mean)
    tl.store(stats + 2 * row + 1, rstd)
    y = centred * rstd * tl.load(W + cols, cols < n) + tl.load(B + cols, cols < n)
    tl.store(Y + row * n + cols, y, cols < n)


@triton.jit
def backward(X, W, DY, stats, DX, DW, DB, stride, n, BLOCK: tl.constexpr):
    row, cols = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(X + row * stride + cols, cols < n, 0.0).to(tl.float32)
    dy = tl.load(DY + row * n + cols, cols < n, 0.0).to(tl.float32)
    rstd = tl.load(stats + 2 * row + 1)
    unit = (x - tl.load(stats + 2 * row)) * rstd
    g = dy * tl.load(W + cols, cols < n, 0.0)
    dx = rstd * (g - tl.sum(g) / n - unit * tl.sum(g * unit) / n)
    tl.store(DX + row * n + cols, dx, cols < n)
    tl.atomic_add(DW + cols, dy * unit, cols < n)
    tl.atomic_add(DB + cols, dy, cols < n)


class Norm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias):
        if x.stride(1) != 1:
            x = x.contiguous()
        weight, bias, (m, n) = weight.contiguous(), bias.contiguous(), x.shape
        y, stats = x.new_empty(m, n), x.new_empty(m, 2, dtype=torch.float32)
        ctx.block = triton.next_power_of_2(n)
        forward[(m,)](x, weight, bias, y, stats, x.stride(0), n, 1e-5, ctx.block)
        ctx.save_for_backward(x, weight, stats)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, weight, stats = ctx.saved_tensors
        (m, n), dy = x.shape, dy.contiguous()
        dx, (dw, db) = x.new_empty(m, n), torch.zeros(2, n, device=x.device)
        backward[(m,)](x, weight, dy, stats, dx, dw, db, x.stride(0), n, ctx.block)
        return dx, dw.to(x.dtype), db.to(x.dtype)


mine = Norm.apply


def reference(x, weight, bias):
    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias)


def inputs(size, device):
    x = torch.randn(5, size, device=device, dtype=DTYPE)
    return x, *torch.randn(2, size, device=device, dtype=DTYPE)
