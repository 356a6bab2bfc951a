import pytest
import torch

from snippets.kernels.activations import functions, gradients
from snippets.kernels.activations.any_strides import activate_strided
from snippets.kernels.activations.backward import SiLU, input_gradient
from snippets.kernels.activations.forward import activate
from snippets.kernels.activations.fused_bias import bias_activate
from snippets.kernels.activations.textbook import textbook_gelu, textbook_mish
from tests.activation_references import EXACT, assert_gradient, assert_value
from tests.support import DEVICE, FLOATS, LAYOUTS, assert_close, meta, randn

SIZES = [0, 1, 2049, pytest.param(2**22 + 1, marks=pytest.mark.gpu)]


def launches():
    x = meta(4096, 4096)
    for function in (textbook_gelu, textbook_mish, functions.gelu_tanh, functions.silu):
        activate(x, function)
    for name in EXACT:
        input_gradient(x, x, getattr(gradients, f"{name}_gradient"))
    bias_activate(x, x[0], functions.gelu)
    bias_activate(x, x[0], functions.relu)
    activate_strided(functions.mish, x, x.T)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["gelu", "mish"])
def test_forward_and_backward(name, dtype, n):
    x, grad = 4 * randn(n, dtype=dtype), randn(n, dtype=dtype)
    assert_value(name, activate(x, getattr(functions, name)), x)
    gradient = getattr(gradients, f"{name}_gradient")
    assert_gradient(name, input_gradient(x, grad, gradient), x, grad)


@pytest.mark.parametrize(
    ("name", "textbook"), [("gelu", textbook_gelu), ("mish", textbook_mish)]
)
def test_the_textbook_forms_are_right_in_the_middle_only(name, textbook):
    x = torch.linspace(-2, 20, 1000, device=DEVICE)
    assert_close(activate(x, textbook), EXACT[name](x.double()), ulps=32)
    far_left = torch.tensor([-20.0 if name == "mish" else -6.0], device=DEVICE)
    assert activate(far_left, textbook).item() == 0 > EXACT[name](far_left).item()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, in the interpreter
def test_the_textbook_mish_overflows():
    assert activate(torch.tensor([45.0], device=DEVICE), textbook_mish).isnan()


@pytest.mark.parametrize("shape", [(5,), (3, 0), (700, 3), (2, 3, 1024)])
@pytest.mark.parametrize("dtype", FLOATS)
def test_the_bias_is_added_in_float32(shape, dtype):
    x, bias = randn(*shape, dtype=dtype), randn(shape[-1], dtype=dtype)
    assert_value("gelu", bias_activate(x, bias, functions.gelu), x.float() + bias)


def test_any_strides():
    x, grad, out = LAYOUTS["padded"](randn(5, 7)), randn(7, 5).T, randn(5, 7)
    assert_value("silu", activate_strided(functions.silu, out, x), x)
    activate_strided(gradients.silu_gradient, out, x, grad)
    assert_gradient("silu", out, x, grad)


def test_the_module_trains_like_pytorchs():
    first, last = torch.nn.Linear(6, 9).to(DEVICE), torch.nn.Linear(9, 2).to(DEVICE)
    x, found = randn(4, 6), []
    for activation in (SiLU(), torch.nn.SiLU()):
        model = torch.nn.Sequential(first, activation, last)
        found.append(torch.autograd.grad(model(x).square().sum(), model.parameters()))
    torch.testing.assert_close(*found)


def test_the_module_takes_strides_and_refuses_a_second_derivative():
    x = randn(3, 4).T.requires_grad_()
    (slopes,) = torch.autograd.grad(SiLU()(x).sum(), x)
    assert_gradient("silu", slopes, x, torch.ones_like(x))
    with pytest.raises(NotImplementedError, match="no second derivative"):
        torch.autograd.grad(SiLU()(x).sum(), x, create_graph=True)


def test_what_the_steps_do_not_accept_is_refused():
    x, relu = randn(4, 6), functions.relu
    for bad in (randn(6, 4).T, meta(2**30, 6)):
        with pytest.raises(ValueError, match="must be contiguous"):
            activate(bad, relu)
        with pytest.raises(ValueError, match="must be contiguous"):
            input_gradient(bad, bad, gradients.relu_gradient)
        with pytest.raises(ValueError, match="must be contiguous"):
            bias_activate(bad, bad.new_empty(6), relu)
    with pytest.raises(ValueError, match="same shape"):
        input_gradient(x, x[:2], gradients.relu_gradient)
    for bias in (randn(4), randn(1, 6), meta(6)):
        with pytest.raises(ValueError, match="bias must be a vector"):
            bias_activate(x, bias, relu)
    with pytest.raises(ValueError, match="out must be contiguous"):
        activate_strided(relu, x.T, x.T)
    with pytest.raises(ValueError, match="the shape of out"):
        activate_strided(relu, x, x[:2])
