"""Each operation in PyTorch, rounded where a card rounds it, and able to lose a tile.

A function makes inputs of the given sizes. It returns `compute`, which gives the
results by name, and `check`, which holds them to the comparison that the tests use.
`compute` passes the terms of every sum through `terms(name, tensor)`.
"""

from functools import partial

import torch
from torch.nn import functional

from tests.activation_references import PYTORCH, assert_gradient, assert_value
from tests.attention_support import check_attention, check_gradients, probabilities
from tests.matmul_support import check_linear, check_product
from tests.norm_support import assert_norm
from tests.softmax_support import (
    check_cross_entropy,
    check_softmax,
    check_softmax_gradient,
)
from tests.support import assert_sum


def _inputs(dtype, *shapes):
    return [torch.randn(shape).to(dtype) for shape in shapes]


def _stored(dtype, **results):
    return {name: result.to(dtype) for name, result in results.items()}


def attention(dtype, n_queries, n_keys, size, causal):
    shapes = [(n, size) for n in (n_queries, n_keys, n_keys, n_queries)]
    inputs = _inputs(dtype, *shapes)
    q, k, v, d_out = (x.float() for x in inputs)
    p, scale = probabilities(q, k, causal).float(), size**-0.5

    def compute(terms):
        def dot(name, weights, other):
            return terms(name, weights).to(dtype).float() @ other

        top = p.amax(1, keepdim=True)  # the forward pass divides by the total last
        out = (dot("out", p / top, v) * top).to(dtype)
        ds = p * (d_out @ v.T - (out * d_out).sum(1, keepdim=True))
        dq, dk = dot("dq", ds, k) * scale, dot("dk", ds.T, q) * scale
        return _stored(dtype, out=out, dq=dq, dk=dk, dv=dot("dv", p.T, d_out))

    def check(out, dq, dk, dv):
        check_attention(out, *inputs[:3], causal=causal)
        check_gradients([dq, dk, dv], *inputs, causal=causal)

    return compute, check


def matmul(dtype, M, N, K):
    a, b = _inputs(dtype, (M, K), (K, N))

    def compute(terms):
        return _stored(dtype, out=terms("out", a.double()) @ b.double())

    return compute, lambda out: check_product(out, a, b)


def linear(dtype, rows, n_in, n_out):
    inputs = _inputs(dtype, (rows, n_in), (n_out, n_in), (n_out,), (rows, n_out))
    inputs[1] /= n_in**0.5
    x, weight, bias, grad = (t.double() for t in inputs)

    def compute(terms):
        before = terms("out", x) @ weight.T + bias
        kept = before.to(dtype).double().requires_grad_()
        (wide,) = torch.autograd.grad(functional.gelu(kept), kept, grad)
        stored = wide.to(dtype).double()
        return _stored(
            dtype, out=functional.gelu(before), dx=terms("dx", stored) @ weight,
            dw=terms("dw", stored.T) @ x, db=terms("db", wide.T).sum(1),
        )  # fmt: skip

    def check(out, dx, dw, db):
        check_linear([out, dx, dw, db], *inputs, functional.gelu)

    return compute, check


def _norm(dtype, rows, width, centre):
    inputs = _inputs(dtype, (rows, width), (width,), (width,), (rows, width))
    inputs[0] += 0.5
    x, weight, bias, grad = (t.double() for t in inputs)

    def compute(terms):
        def mean(name, t):
            return terms(name, t).mean(1, keepdim=True)

        centred = x - mean("mean", x) if centre else x
        rstd = (mean("variance", centred.square()) + 1e-5).rsqrt()
        x_hat, g = centred * rstd, grad * weight
        dx = g - x_hat * mean("along", g * x_hat) - (mean("level", g) if centre else 0)
        return _stored(
            dtype, out=x_hat * weight + bias, dx=dx * rstd,
            dw=terms("dw", (grad * x_hat).T).sum(1), db=terms("db", grad.T).sum(1),
        )  # fmt: skip

    def check(out, dx, dw, db):
        assert_norm([out, dx, dw, db], *inputs, centre=centre)

    return compute, check


layer_norm, rms_norm = partial(_norm, centre=True), partial(_norm, centre=False)


def softmax(dtype, rows, width):
    x, dy = _inputs(dtype, (rows, width), (rows, width))

    def compute(terms):
        weights = x.double().exp()
        y = (weights / terms("total", weights).sum(1, keepdim=True)).to(dtype).double()
        dx = y * (dy - terms("dot", y * dy).sum(1, keepdim=True))
        return _stored(dtype, y=y, dx=dx)

    def check(y, dx):
        check_softmax(y, x)
        check_softmax_gradient(dx, y, dy)

    return compute, check


def cross_entropy(dtype, rows, width):
    (logits,), target = _inputs(dtype, (rows, width)), torch.randint(width, (rows,))

    def compute(terms):
        weights, picked = logits.double().exp(), functional.one_hot(target, width)
        total = terms("total", weights).sum(1, keepdim=True)
        losses = total.log().flatten() - (logits * picked).sum(1)
        loss = terms("loss", losses).mean()
        return _stored(dtype, loss=loss, grad=(weights / total - picked) / rows)

    return compute, lambda loss, grad: check_cross_entropy(loss, grad, logits, target)


def row_sum(dtype, rows, width):
    (x,) = _inputs(dtype, (rows, width))

    def compute(terms):
        return _stored(dtype, out=terms("out", x.double()).sum(1))

    return compute, lambda out: assert_sum(out, x, 1)


def activation(dtype, name, n):
    x, grad = _inputs(dtype, (n,), (n,))

    def compute(_):
        wide = x.double().requires_grad_()
        out = PYTORCH[name](wide)
        (dx,) = torch.autograd.grad(out, wide, grad.double())
        return _stored(dtype, out=out.detach(), dx=dx)

    def check(out, dx):
        assert_value(name, out, x)
        assert_gradient(name, dx, x, grad)

    return compute, check
