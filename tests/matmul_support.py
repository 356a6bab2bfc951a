"""The reference and the error bound for every matmul."""

import contextlib

import torch

from tests.support import DEVICE, FLOATS, assert_close

HALVES = FLOATS[1:]


def small_integers(*shape, dtype=torch.float16):
    """Their sums of products are exact in float32, so one wrong term shows."""
    return torch.randint(-3, 4, shape, device=DEVICE).to(dtype)


def exact_product(a, b):
    return (a.double() @ b.double()).to(a.dtype)


def summing_error(a, b, dtype):
    """What a float32 sum may lose, in units of the last place of `dtype`."""
    # Tensor cores cut each partial sum short, where an ordinary add rounds it.
    roundings = 4 if a.dtype == torch.float32 else 32
    terms = a.double().abs() @ b.double().abs()
    return terms * (roundings * torch.finfo(torch.float32).eps / torch.finfo(dtype).eps)


def check_product(actual, a, b):
    a, b = a.detach(), b.detach()
    assert actual.dtype == a.dtype
    assert_close(actual, a.double() @ b.double(), 1, summing_error(a, b, a.dtype))


def check_linear(results, x, weight, bias, grad, activation):
    """`results` are the output, and the gradients of x, weight and bias."""
    wide = [t.detach().double().requires_grad_() for t in (x, weight, bias)]
    expected = activation(torch.nn.functional.linear(*wide))
    assert_close(results[0], expected.detach(), 2, summing_error(x, weight.T, x.dtype))
    exact = torch.autograd.grad(expected, wide, grad.double())
    for ours, right in zip(results[1:], exact, strict=True):
        ulps = 16 if x.dtype == torch.float32 else 1
        assert_close(ours, right, ulps, right.abs().max())


@contextlib.contextmanager
def matmul_precision(setting):
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(setting)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
