"""Inputs and float64 comparisons for softmax and cross entropy."""

import torch
import torch.nn.functional as F

from tests.support import DEVICE, assert_close, randn

INF, NAN = float("inf"), float("nan")


def ulps(dtype):
    """16-bit results are rounded once. In float32, exp magnifies its input's error."""
    return 48 if dtype == torch.float32 else 0.52


def scores(*shape, dtype=torch.float32):
    """Random rows whose first and last elements weigh enough to be missed."""
    x = randn(*shape)
    if x.dim() and x.size(-1):
        x[..., [0, -1]] += 5
    return x.to(dtype)


def special_rows(n_cols, dtype=torch.float32):
    """One row for each way in which values go to extremes."""
    x = scores(10, n_cols, dtype=dtype)
    x[0, : n_cols * 3 // 4] = -INF  # whole blocks that weigh nothing, first
    x[1, n_cols // 4 :] = -INF  # and last
    x[2] = -INF
    x[3, n_cols // 2] = NAN
    x[4, -1] = INF
    x[5] += 10000
    x[6] -= 10000
    x[7] = torch.finfo(dtype).min
    x[8, 0], x[8, -1] = torch.finfo(dtype).min / 2, torch.finfo(dtype).max / 2
    x[9], x[9, 0] = -INF, NAN
    return x


def targets(n_classes, *shape):
    """Random classes, with the last class and the first among them."""
    target = torch.randint(n_classes, shape, device=DEVICE)
    target.view(-1)[:1], target.view(-1)[-1:] = n_classes - 1, 0
    return target


def check_softmax(out, x, dim=-1):
    assert out.dtype == x.dtype
    assert_close(out, x.detach().double().softmax(dim), ulps(x.dtype))


def check_softmax_gradient(dx, y, dy, dim=-1):
    """Against the formula on the stored `y`, which is what PyTorch uses too."""
    assert dx.dtype == y.dtype
    share = torch.finfo(torch.float32).eps / torch.finfo(dx.dtype).eps
    y, dy = y.detach().double(), dy.double()
    expected = y * (dy - (y * dy).sum(dim, keepdim=True))
    terms = y * (y * dy).abs().sum(dim, keepdim=True)
    # The sum may lose 24 units of float32, whatever the dtype of the result.
    assert_close(dx, expected, ulps(dx.dtype), 24 * share * terms / ulps(dx.dtype))


def check_cross_entropy(loss, grad, logits, target, dloss=None, **options):
    """Either result may be None. Where p - 1 cancels, errors follow the size of 1."""
    wide = logits.detach().double().requires_grad_()
    expected = F.cross_entropy(wide, target, **options)
    if loss is not None:
        share = torch.finfo(torch.float32).eps / torch.finfo(loss.dtype).eps
        assert_close(loss, expected.detach(), ulps(loss.dtype), share * 8)
    if grad is None:
        return
    dloss = torch.ones_like(expected) if dloss is None else dloss.double()
    (expected_grad,) = torch.autograd.grad(expected, wide, dloss)
    # The gradient of picking alone gives each target's place, and its factor.
    flat = wide.new_zeros(wide.shape, requires_grad=True)
    picked = F.nll_loss(flat, target, **options)
    factors = torch.autograd.grad(picked, flat, dloss)[0].abs()
    share = torch.finfo(torch.float32).eps / torch.finfo(grad.dtype).eps
    assert grad.dtype == logits.dtype
    assert_close(grad, expected_grad, ulps(grad.dtype), 8 * share * factors)
