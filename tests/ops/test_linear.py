from functools import partial

import pytest
import torch
from torch.nn import functional

from snippets import ops
from snippets.kernels.decoding.fused import fused_kernel
from snippets.ops import _linear, _matmul
from snippets.triton_hooks.launcher import launches_through
from tests.matmul_support import HALVES, check_linear, small_integers
from tests.support import DEVICE, FLOATS, LAYOUTS, assert_close, far_apart, randn

ACTIVATIONS = {
    None: lambda x: x,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


def check_both_passes(x, weight, bias, activation):
    leaves = [t.detach().requires_grad_() for t in (x, weight, bias)]
    out = ops.linear(*leaves, activation)
    with torch.no_grad():  # this keeps nothing, so it is another kernel
        assert torch.equal(ops.linear(*leaves, activation), out)
    grad = randn(*out.shape, dtype=x.dtype)
    results = [out, *torch.autograd.grad(out, leaves, grad)]
    check_linear(results, x, weight, bias, grad, ACTIVATIONS[activation])


def layer(rows, n_in, n_out, dtype):
    weight = randn(n_out, n_in, dtype=dtype) / n_in**0.5
    return randn(*rows, n_in, dtype=dtype), weight, randn(n_out, dtype=dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation(activation, dtype):
    check_both_passes(*layer((2, 35), 40, 72, dtype), activation)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("rows", [(1,), (3, 5)])
def test_a_few_rows_times_a_large_weight(rows, dtype):
    x, weight, bias = layer(rows, 259, 261, dtype)
    check_both_passes(x, weight, bias, None)
    check_both_passes(*map(LAYOUTS["unaligned"], (x, weight, bias)), None)
    check_both_passes(LAYOUTS["stepped"](x), weight, LAYOUTS["stepped"](bias), None)


@pytest.mark.parametrize(
    ("rows", "n_out", "is_few"), [(1, 256, True), (16, 256, True), (17, 256, False),
    (1, 64, False)],
)  # fmt: skip
def test_linear_and_matmul_give_a_few_rows_to_their_own_kernel(rows, n_out, is_few):
    x, weight, _ = layer((rows,), 256, n_out, torch.float16)
    launches = []
    with launches_through(lambda make: launches.append(make())):
        _linear.launch(x, weight, None, None, False)
        _matmul.launch(x, weight.T)
    assert [one.kernel is fused_kernel for one in launches] == [is_few] * 2


@pytest.mark.parametrize("layout", ["reversed", "stepped", "unaligned"])
def test_any_strides(layout):
    tensors = layer((3, 8), 16, 24, torch.float16)
    check_both_passes(*map(LAYOUTS[layout], tensors), "silu")
    check_both_passes(*tensors[:2], LAYOUTS[layout](tensors[2]), "silu")


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_activation_keeps_its_accuracy_in_both_tails(activation):
    bias = torch.linspace(-9, 30, 1024, device=DEVICE)
    bias[:5] = torch.tensor([torch.nan, 1e30, -1e30, 3e38, -3e38])
    out = ops.linear(bias.new_zeros(1, 1), bias.new_zeros(1024, 1), bias, activation)
    x = bias.double()[None]
    gates = {  # PyTorch's own forms cancel below about -7, even in float64
        "gelu": torch.special.erfc(-x / 2**0.5) / 2,
        "gelu_tanh": torch.sigmoid((8 / torch.pi) ** 0.5 * (x + 0.044715 * x**3)),
    }
    exact = x * gates[activation] if activation in gates else ACTIVATIONS[activation](x)
    assert_close(out, exact, 200)  # exp magnifies the rounding of a large argument


@pytest.mark.parametrize(
    "shapes",
    [
        [(8,), (16, 8), (16,)],
        [(3, 8), (16, 8)],
        [(3, 8), (16, 8), ()],
        [(3, 8), (16, 8), (1,)],
        [(2, 3, 8), (8,)],
        [(0, 8), (16, 8), (16,)],
        [(3, 0), (16, 0), (16,)],
        [(3, 8), (0, 8), (0,)],
    ],
)
def test_shapes_are_those_of_pytorch(shapes):
    leaves = [small_integers(*shape).requires_grad_() for shape in shapes]
    out = ops.linear(*leaves, activation="relu")
    expected = functional.linear(*[t.double() for t in leaves]).relu().half()
    results = [[y, *torch.autograd.grad(y.sum(), leaves)] for y in (out, expected)]
    torch.testing.assert_close(*results, rtol=0, atol=0)


@pytest.mark.parametrize("learned", [0, 1, 2])
def test_one_input_alone_may_need_a_gradient(learned):
    tensors = layer((5,), 8, 16, torch.float32)
    leaf = tensors[learned].requires_grad_()
    outs = ops.linear(*tensors, "silu"), functional.silu(functional.linear(*tensors))
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), leaf) for y in outs))


def test_a_bias_whose_offsets_pass_2_to_the_31():
    x, weight, bias = (small_integers(*s) for s in [(3, 8), (16, 8), (16,)])
    assert torch.equal(
        ops.linear(x, weight, far_apart(bias)), ops.linear(x, weight, bias)
    )


def test_a_second_derivative_through_an_activation_is_refused():
    x, weight, bias = layer((5,), 8, 16, torch.float32)
    out = ops.linear(x.requires_grad_(), weight, bias, "gelu")
    (dx,) = torch.autograd.grad(out.sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="no second derivative"):
        dx.sum().backward()


def test_autocast_keeps_float32_gradients():
    x, weight, bias = layer((5,), 8, 16, torch.float32)
    with torch.autocast(DEVICE, dtype=torch.float16):
        out = ops.linear(x, weight.requires_grad_(), bias)
    assert torch.equal(out, ops.linear(x.half(), weight.half(), bias.half()))
    assert torch.autograd.grad(out.sum(), weight)[0].dtype == torch.float32


def test_bad_arguments_are_refused():
    x, weight, bias = layer((5,), 8, 16, torch.float32)
    with pytest.raises(ValueError, match="weight has shape"):
        ops.linear(x, weight.T)
    with pytest.raises(ValueError, match=r"bias must have shape \[16\]"):
        ops.linear(x, weight, bias[:8])
    with pytest.raises(TypeError, match=r"bias has dtype torch\.float16"):
        ops.linear(x, weight, bias.half())
    with pytest.raises(ValueError, match="activation must be one of"):
        ops.linear(x, weight, bias, "tanh")


def test_it_is_a_well_formed_operator():
    leaves = [t.requires_grad_() for t in layer((5,), 8, 16, torch.float32)]
    report = torch.library.opcheck(
        torch.ops.triton_measured.linear, (*leaves, "silu", True)
    )
    assert set(report.values()) == {"SUCCESS"}


@pytest.mark.gpu
@pytest.mark.parametrize("n_out", [3072, 3071])
def test_at_a_real_size(n_out):
    check_both_passes(*layer((4, 1000), 768, n_out, HALVES[-1]), "gelu_tanh")
