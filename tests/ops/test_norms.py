import random

import pytest
import torch
from torch.nn import functional

from snippets import ops
from snippets.ops import _norms
from tests.norm_support import FLOAT32_EPS, assert_norm
from tests.support import DEVICE, FLOATS, LAYOUTS, far_apart, meta, needs_memory, randn

both_norms = pytest.mark.parametrize("centre", [True, False], ids=["layer", "rms"])
# One width for each pair of kernels that the operations pick.
every_kernel = pytest.mark.parametrize(
    "width", [24, 1101, 6001, 9001, 12800, 20480, 40000]
)


def launches():
    for width, dtype in [
        (768, torch.bfloat16),
        (2111, torch.bfloat16),
        (4096, torch.float32),
        (16384, torch.bfloat16),
        (8192, torch.float32),
        (50257, torch.bfloat16),
    ]:
        x, weight = meta(8192, width, dtype=dtype), meta(width, dtype=dtype)
        _, mean, rstd = _norms.launch(x, weight, weight, 1, 1e-5, True)
        _norms.launch_backward(x, x, weight, mean, rstd, 1, dtype, dtype)
    x = meta(1, 1)
    _, _, rstd = _norms.launch(x, None, None, 1, 1e-5, False)
    _norms.launch_backward(x, x, None, None, rstd, 1, None, None)


def norm(centre, x, weight=None, bias=None, n_dims=1, eps=1e-5, library=ops):
    if centre:
        return library.layer_norm(x, x.shape[-n_dims:], weight, bias, eps)
    return library.rms_norm(x, x.shape[-n_dims:], weight, eps)


def run(centre, x, weight, bias, grad, **options):
    """The output and the three gradients, None for a parameter that is absent."""
    given = (x, weight, bias if centre else None)
    leaves = [None if t is None else t.detach().requires_grad_() for t in given]
    out = norm(centre, *leaves, **options)
    present = [leaf for leaf in leaves if leaf is not None]
    gradients = iter(torch.autograd.grad(out, present, grad))
    return [out, *(None if leaf is None else next(gradients) for leaf in leaves)]


def check(centre, x, weight, bias, grad, **options):
    bias = bias if centre else None
    given = [t for t in (x, weight, bias, grad) if t is not None]
    before = [t.clone() for t in given]
    results = run(centre, x, weight, bias, grad, **options)
    torch.testing.assert_close(given, before, rtol=0, atol=0, equal_nan=True)
    for result, like in zip(results, (x, x, weight, bias), strict=True):
        assert like is None or result.dtype == like.dtype
    assert_norm(results, x, weight, bias, grad, centre=centre, **options)
    return results


def problem(*shape, dtype=torch.float32, n_dims=1):
    """x, weight, bias and an incoming gradient."""
    shapes = (shape, shape[-n_dims:], shape[-n_dims:], shape)
    x, *others = (randn(*one, dtype=dtype) for one in shapes)
    return [x + 0.5, *others]


@pytest.mark.parametrize("seed", range(40))
def test_random_shapes_strides_and_dtypes(seed):
    pick = random.Random(seed)
    batch = [pick.choice([1, 2, 3, 7]) for _ in range(pick.randint(0, 3))]
    row = pick.choice([(1,), (2,), (24,), (4, 6), (2, 3, 4), (7, 11), (77,), (1001,)])
    dtype = pick.choice(FLOATS)
    x, weight, bias, grad = (
        pick.choice(list(LAYOUTS.values()))(tensor.to(tensor_dtype))
        for tensor, tensor_dtype in zip(
            problem(*batch, *row, n_dims=len(row)),
            (dtype, pick.choice(FLOATS), pick.choice(FLOATS), dtype),
            strict=True,
        )
    )
    weight, bias = (pick.choice([None, one, one]) for one in (weight, bias))
    eps = pick.choice([1e-5, 0.1])
    check(seed % 2 == 0, x, weight, bias, grad, n_dims=len(row), eps=eps)


@both_norms
@pytest.mark.parametrize(
    "shape",
    [(1500, 24), (19, 4096), (19, 4099), (5, 8192), (9, 16384), (3, 32769)],
    ids=str,
)
def test_many_rows_and_the_widths_where_the_kernel_changes(centre, shape):
    check(centre, *problem(*shape, dtype=FLOATS[-1]))


@both_norms
def test_a_row_longer_than_the_largest_block(centre):
    check(centre, *problem(1, 2**20 + 1))


@both_norms
@every_kernel
def test_neither_weight_nor_bias(centre, width):
    x, _, _, grad = problem(3, width)
    check(centre, x, None, None, grad)


def test_padding_stays_out_of_the_variance():
    out = ops.layer_norm(torch.tensor([10.0, 11.0, 12.0], device=DEVICE), 3)
    assert out.tolist() == pytest.approx([-1.2247, 0, 1.2247], abs=1e-4)


@every_kernel
def test_a_large_mean_with_a_small_variance(width):
    x, *others = problem(3, width)
    check(True, x + 1e4, *others)
    exact = functional.layer_norm((x + 1e4).double(), [width])
    assert (ops.layer_norm(x + 1e4, width) - exact).abs().max() < 1e-3


@every_kernel
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_constant_row_gives_the_bias_exactly(width, dtype):
    x, weight, bias, _ = problem(3, width, dtype=dtype)
    x[:] = torch.tensor([[0.0], [0.1], [12345.678]])
    assert torch.equal(ops.layer_norm(x, width, weight, bias), bias.expand_as(x))


@both_norms
@every_kernel
def test_one_huge_element_and_squares_beyond_float16(centre, width):
    x, *others = problem(3, width, dtype=torch.float16)
    x[0, 0], x[1, -1], x[2] = 6e4, -6e4, x[2] * 1000
    check(centre, x, *others)


@both_norms
@every_kernel
def test_nan_and_infinity_are_treated_as_pytorch_does(centre, width):
    x, weight, bias, grad = problem(5, width)
    x[0, 1], x[1, -1], x[2, 0] = torch.nan, torch.inf, -torch.inf
    grad[3, 2] = torch.nan
    out, dx, *_ = check(centre, x, weight, bias, grad)
    assert out[3:].isfinite().all() and dx[4].isfinite().all()


@both_norms
def test_eps_of_zero_spoils_only_a_row_of_zeros(centre):
    x, weight, bias, grad = problem(3, 24)
    check(centre, x, weight, bias, grad, eps=0)
    x[1] = 0
    assert norm(centre, x, eps=0).isnan().all(1).tolist() == [False, True, False]


@pytest.mark.parametrize("dtype", FLOATS)
def test_default_eps(dtype):
    x = (randn(3, 24) * 3e-4).to(dtype)
    out = ops.rms_norm(x, 24)
    assert_norm([out], x, None, None, centre=False, eps=FLOAT32_EPS)
    torch.testing.assert_close(out, functional.rms_norm(x, [24]))
    assert_norm([ops.layer_norm(x, 24)], x, None, None, centre=True, eps=1e-5)


@both_norms
@pytest.mark.parametrize("shape", [(0, 5), (3, 0), (0,), (2, 0, 4)], ids=str)
def test_empty(centre, shape):
    out, dx, dw, _ = run(centre, *problem(*shape))
    assert out.shape == dx.shape == shape
    assert torch.equal(dw, out.new_zeros(shape[-1]))


@both_norms
def test_expanded_and_overlapping_tensors(centre):
    x, weight = randn(28).unfold(0, 24, 1), randn(1).expand(24)
    for grad in (randn(1, 1), randn(5, 1), randn(1, 24)):
        check(centre, x, weight, weight, grad.expand(5, 24))


@both_norms
@pytest.mark.parametrize("dim", [0, 1])
def test_offsets_past_int32(centre, dim):
    x, weight, bias, grad = problem(3, 24, dtype=torch.float16)
    check(centre, far_apart(x, dim), weight, bias, grad)
    check(centre, x, weight, bias, far_apart(grad, dim))


@pytest.mark.gpu
@pytest.mark.parametrize("width", [4096, 4099, 40000])
def test_more_elements_than_int32_counts(width):
    needs_memory(20)
    x = torch.randn(2**31 // width + 9, width, device=DEVICE, dtype=torch.float16)
    _, weight, bias, last = problem(4, width, dtype=torch.float16)
    grad = torch.zeros_like(x)
    grad[-4:] = last
    out, dx, dw, db = run(True, x, weight, bias, grad)
    assert_norm([out[-4:], dx[-4:], dw, db], x[-4:], weight, bias, last, centre=True)


@pytest.mark.gpu
@both_norms
@pytest.mark.parametrize("width", [24, 197, 768, 4096, 4099, 12288, 16384, 40000])
def test_real_sizes_and_the_same_bits_every_time(centre, width):
    tensors = problem(2**23 // width + 1, width, dtype=FLOATS[-1])
    tensors[1] = tensors[1].float()  # a 16-bit gradient would hide the order of a sum
    first = check(centre, *tensors)
    for _ in range(5):
        torch.testing.assert_close(run(centre, *tensors), first, rtol=0, atol=0)


@pytest.mark.parametrize("trained", [0, 1, 2], ids=["x", "weight", "bias"])
def test_only_one_input_requires_grad(trained):
    *inputs, grad = problem(5, 24)
    inputs[trained].requires_grad_()
    norm(True, *inputs).backward(grad)
    assert_norm([None, *(one.grad for one in inputs)], *inputs, grad, centre=True)


@both_norms
def test_the_result_may_be_changed_in_place(centre):
    x = randn(2, 3, 24).requires_grad_()
    ours, theirs = (
        torch.autograd.grad(norm(centre, x, library=library).relu_().sum(), x)
        for library in (ops, functional)
    )
    torch.testing.assert_close(ours, theirs)


@both_norms
def test_a_second_derivative_is_refused(centre):
    x = randn(3, 24).requires_grad_()
    (dx,) = torch.autograd.grad(norm(centre, x), x, randn(3, 24), create_graph=True)
    with pytest.raises(NotImplementedError, match="no second derivative"):
        (dx.square().sum() + x.sum()).backward()


@both_norms
def test_gradients_under_torch_compile_with_changing_shapes(centre):
    torch.compiler.reset()
    compiled = torch.compile(norm, fullgraph=True, dynamic=True, backend="aot_eager")
    for shape in ((3, 4, 6), (5, 7, 11)):
        *inputs, grad = problem(*shape, n_dims=2)
        inputs = [one.requires_grad_() for one in inputs[: 2 + centre]]
        out = compiled(centre, *inputs, n_dims=2)
        results = [out, *torch.autograd.grad(out, inputs, grad)]
        assert_norm(results, *[*inputs, None][:3], grad, centre=centre, n_dims=2)


def test_the_operators_keep_the_rules_of_torch_library():
    x, weight, bias, grad = problem(2, 3, 24)
    _, mean, rstd = torch.ops.triton_measured.norm(x, weight, bias, 1, 1e-5, True)
    saved = (grad, x, weight, mean, rstd, 1, None, torch.float16)
    rules = ("test_schema", "test_faketensor")
    torch.library.opcheck(
        torch.ops.triton_measured.norm_backward, saved, test_utils=rules
    )
    arguments = (x.requires_grad_(), weight, None, 1, 1e-5, False)
    torch.library.opcheck(torch.ops.triton_measured.norm, arguments, test_utils=rules)


@pytest.mark.parametrize("operation", [ops.layer_norm, ops.rms_norm])
def test_bad_arguments_are_named(operation):
    x = randn(3, 4)
    for shape in ([], [3], [4, 3], [1, 3, 4], -4):
        with pytest.raises(ValueError, match="normalized_shape must be the last"):
            operation(x, shape)
    with pytest.raises(ValueError, match=r"x's shape \(\), not \(1,\)"):
        operation(x[0, 0], 1)
    for shape in (None, 4.0, "4", [4.0], True, x):
        with pytest.raises(TypeError, match="normalized_shape must be an int or"):
            operation(x, shape)
    for weight in (randn(1), randn(1, 4), randn()):
        with pytest.raises(ValueError, match="weight must have the normalized_shape"):
            operation(x, [4], weight)
    with pytest.raises(TypeError, match=r"weight has dtype torch\.float64"):
        operation(x, [4], x[0].double())
    with pytest.raises(ValueError, match="weight is on meta"):
        operation(x, [4], x[0].to("meta"))
    with pytest.raises(TypeError, match="eps must be a float, not str"):
        operation(x, [4], eps="1e-5")


def test_a_bad_bias_is_named():
    with pytest.raises(ValueError, match="bias must have the normalized_shape"):
        ops.layer_norm(randn(3, 4), [4], None, randn(3))
    with pytest.raises(TypeError, match=r"bias must be a torch\.Tensor, not float"):
        ops.layer_norm(randn(3, 4), [4], None, 1e-5)
