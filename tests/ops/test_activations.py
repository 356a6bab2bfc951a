import itertools
import random
from functools import partial

import pytest
import torch

from snippets import ops
from snippets.ops import _activations
from tests.activation_references import EXACT, PYTORCH, assert_gradient, assert_value
from tests.support import (
    DEVICE,
    FLOATS,
    INTERPRETED,
    LAYOUTS,
    far_apart,
    meta,
    needs_memory,
    randn,
)

OURS = {
    "relu": ops.relu,
    "gelu": ops.gelu,
    "gelu_tanh": partial(ops.gelu, approximate="tanh"),
    "silu": ops.silu,
    "mish": ops.mish,
}
INF, NAN = float("inf"), float("nan")

each_activation = pytest.mark.parametrize("name", OURS)


def launches():
    x = meta(4096, 4096)
    _activations.launch(meta(2**31 + 5), "relu")
    _activations.launch_gradient(x, x.T, "silu")


def both_ways(function, x, grad):
    x = x.detach().requires_grad_()
    out = function(x)
    return out.detach(), torch.autograd.grad(out, x, grad)[0]


def check(name, x, grad):
    before = x.clone(), grad.clone()
    out, x_grad = both_ways(OURS[name], x, grad)
    assert out.dtype == x_grad.dtype == x.dtype
    assert_value(name, out, x)
    assert_gradient(name, x_grad, x, grad)
    assert torch.equal(x, before[0]) and torch.equal(grad, before[1])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("relu", [0, 0, 0, 1, 2]),
        ("gelu", [-0.046, -0.159, 0, 0.841, 1.9545]),
        ("silu", [-0.238, -0.269, 0, 0.731, 1.762]),
        ("mish", [-0.2525, -0.303, 0, 0.865, 1.944]),
    ],
)
def test_known_values(name, expected):
    out = OURS[name](torch.arange(-2.0, 3.0, device=DEVICE))
    assert out.tolist() == pytest.approx(expected, abs=5e-4)


@each_activation
def test_the_reference_is_pytorchs_function(name):
    x = torch.linspace(-10, 10, 1001, dtype=torch.float64)
    torch.testing.assert_close(EXACT[name](x), PYTORCH[name](x), rtol=0, atol=1e-14)


@each_activation
@pytest.mark.parametrize("dtype", FLOATS[1:])
def test_every_finite_16_bit_number(name, dtype):
    x = torch.arange(-(2**15), 2**15, device=DEVICE).short().view(dtype)
    x = x[x.isfinite()]
    check(name, x, torch.ones_like(x))


@each_activation
def test_float32_from_the_tiniest_to_the_largest(name):
    any_bits = torch.randint(-(2**31), 2**31, (30000,)).int().view(torch.float32)
    ends = torch.tensor([1e-45, 1.2e-38, 20, 44.5, 88.8, 2e19, torch.finfo().max])
    dense = [torch.linspace(-edge, edge, 30001) for edge in (3, 15, 110)]
    x = torch.cat([any_bits[any_bits.isfinite()], ends, -ends, *dense]).to(DEVICE)
    check(name, x, torch.ones_like(x))


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("gelu", -6, -5.919526e-09),
        ("gelu", -12, -2.131779e-32),
        ("silu", -80, -1.443881e-33),
        ("mish", -20, -4.122307e-08),
        ("mish", 50, 50),
    ],
)
def test_the_tails(name, x, expected):
    out = OURS[name](torch.tensor(float(x), device=DEVICE))
    assert out.item() == pytest.approx(expected, rel=2e-5, abs=0)


@each_activation
@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_and_infinity_in_the_input_and_the_gradient(name, dtype):
    pairs = itertools.product([NAN, INF, -INF, 0, -2, 2], [NAN, INF, -INF, 0, 1])
    x, grad = torch.tensor(list(pairs), dtype=torch.float64).T
    expected = both_ways(PYTORCH[name], x, grad)
    actual = both_ways(OURS[name], x.to(DEVICE, dtype), grad.to(DEVICE, dtype))
    for ours, theirs in zip(actual, expected, strict=True):
        torch.testing.assert_close(ours.cpu(), theirs.to(dtype), equal_nan=True)


@each_activation
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_sign_of_a_zero(name, dtype):
    x = torch.tensor([0.0, -0.0, -1000.0], dtype=torch.float64)
    out = OURS[name](x.to(DEVICE, dtype))
    assert out.tolist() == [0, 0, 0]
    assert out.signbit().tolist() == PYTORCH[name](x).signbit().tolist()


@each_activation
@pytest.mark.parametrize("shape", [(), (1,), (0,), (3, 0)])
def test_scalars_and_empty_tensors(name, shape):
    check(name, randn(*shape), randn(*shape))


@pytest.mark.parametrize("seed", range(40 if INTERPRETED else 10))
def test_random_shapes_strides_and_dtypes(seed):
    pick = random.Random(seed)
    torch.manual_seed(seed)
    shape = [pick.choice([1, 2, 3, 7, 16]) for _ in range(pick.randint(1, 4))]
    dtype = pick.choice(FLOATS)

    def operand():
        stored = [size if pick.random() < 0.8 else 1 for size in shape]
        layout = pick.choice(list(LAYOUTS.values()))
        return layout(3 * randn(*stored, dtype=dtype)).expand(shape)

    check(pick.choice(list(OURS)), operand(), operand())


def test_the_gradient_of_a_sum_has_no_strides_at_all():
    x = randn(5, 7).requires_grad_()
    ops.mish(x).sum().backward()
    assert_gradient("mish", x.grad, x, torch.ones_like(x))


def test_overlapping_elements_and_channels_last():
    check("silu", randn(8).unfold(0, 5, 1), randn(4, 5))
    x = randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    check("silu", x, randn(2, 3, 4, 5))
    assert ops.silu(x).stride() == x.stride()


def test_offsets_past_int32():
    x, grad = randn(3, 5, dtype=torch.float16), randn(3, 5, dtype=torch.float16)
    check("gelu", far_apart(x), grad)
    check("gelu", x, far_apart(grad))


@pytest.mark.gpu
def test_more_elements_than_int32_counts():
    needs_memory(20)
    x = torch.randn(2**31 + 1000, device=DEVICE, dtype=torch.float16)
    out, x_grad = both_ways(ops.relu, x, x)
    assert torch.equal(out, x_grad)
    assert torch.equal(out, x.relu_())


@each_activation
def test_a_second_derivative_is_refused(name):
    x = randn(5).requires_grad_()
    (slope,) = torch.autograd.grad(OURS[name](x).sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="no second derivative"):
        (slope.sum() + x.sum()).backward()


def test_relu_keeps_its_output_for_the_gradient_and_the_others_their_input():
    x = torch.tensor([-1.0, 2.0], device=DEVICE, requires_grad=True)
    hidden = x * 1
    rectified, gated = ops.relu(hidden), ops.silu(hidden)
    hidden.neg_()
    assert torch.autograd.grad(rectified.sum(), x)[0].tolist() == [0, 1]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        gated.sum().backward()


def test_forward_and_backward_compile_as_one_graph():
    torch.compiler.reset()
    compiled = torch.compile(ops.mish, fullgraph=True, backend="aot_eager")
    x, grad = randn(6, 4).T, randn(4, 6)
    expected = both_ways(ops.mish, x, grad)
    torch.testing.assert_close(both_ways(compiled, x, grad), expected, rtol=0, atol=0)


@pytest.mark.parametrize("approximate", ["erf", "", None, True])
def test_an_unknown_approximation_is_refused(approximate):
    with pytest.raises(ValueError, match=r"approximate must be one of \['none', 'tanh"):
        ops.gelu(randn(3), approximate)


@pytest.mark.parametrize("width", [513, 1025, 4097])
def test_long_rows_of_an_odd_width_cut_from_longer_ones(width):
    """A block then spans two rows, which may lie in two matrices."""
    x = randn(2, 4, width + 2, dtype=torch.bfloat16)[:, :3, 1:-1]
    check("gelu", x, randn(2, 3, 2 * width, dtype=x.dtype)[..., ::2])
