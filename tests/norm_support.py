"""The float64 answer to a norm, with the rounding error that each element may have."""

import math

import torch
from torch.nn import functional

from tests.support import assert_close

FLOAT32_EPS = torch.finfo(torch.float32).eps


def assert_rounded(actual, expected, terms):
    """One rounding to the dtype of `actual`, after float32 sums of size `terms`."""
    share = FLOAT32_EPS / torch.finfo(actual.dtype).eps
    terms = terms.nan_to_num(0.0, posinf=0.0).reshape(expected.shape)
    assert_close(actual, expected.detach(), ulps=1, scale=8 * share * terms)


def assert_norm(
    results, x, weight, bias, grad=None, *, centre, eps=1e-5, n_dims=1, bypass=0
):
    """`results` are the output, dx, dw and db; None and absent ones are passed over.

    `bypass` is a gradient that reaches x without going through the norm.
    """
    shape = x.shape[-n_dims:]
    x = x.detach().double().requires_grad_()
    weight = x.new_ones(shape) if weight is None else weight.detach().double()
    bias = x.new_zeros(shape) if bias is None else bias.detach().double()
    inputs = (x, weight.requires_grad_(), bias.requires_grad_())
    if centre:
        out = functional.layer_norm(x, shape, weight, bias, eps)
    else:
        # Written out: given infinity, PyTorch's CUDA and CPU versions disagree.
        mean_square = x.square().mean(list(range(-n_dims, 0)), keepdim=True)
        out = x * (mean_square + eps).rsqrt() * weight + bias
    grad = torch.zeros_like(x) if grad is None else grad.double()
    dx, dw, db = torch.autograd.grad(out, inputs, grad)
    expected = (out, dx + bypass, dw, db)

    matrix = (math.prod(x.shape[:-n_dims]), math.prod(shape))
    x, grad = x.detach().reshape(matrix), grad.reshape(matrix).abs()
    weight, bias = weight.detach().flatten().abs(), bias.detach().flatten().abs()
    mean = x.mean(1, keepdim=True) * centre
    rstd = ((x - mean).square().mean(1, keepdim=True) + eps).rsqrt()
    # Even a perfect float32 mean is half an ulp off, and rstd magnifies that.
    x_hat = ((x - mean).abs() + mean.abs() / 8) * rstd + centre
    g = grad * weight
    along_row = g.mean(1, keepdim=True) + (g * x_hat).mean(1, keepdim=True)
    terms = (
        x_hat * weight + bias,
        rstd * (g + (1 + x_hat) * along_row),
        (grad * x_hat).sum(0),
        grad.sum(0),
    )
    assert any(result is not None for result in results)
    for result, answer, size in zip(results, expected, terms, strict=False):
        if result is not None:
            assert_rounded(result, answer, size)
