import random

import pytest
import torch

from snippets import ops
from snippets.ops import _softmax
from tests.softmax_support import (
    check_softmax,
    check_softmax_gradient,
    scores,
    special_rows,
)
from tests.support import (
    DEVICE,
    FLOATS,
    LAYOUTS,
    assert_close,
    far_apart,
    meta,
    needs_memory,
    randn,
)

# At least one width for each kernel that either pass can pick.
WIDTHS = [1, 5, 33, 100, 1000, 4097, 5120, 16384, 24000, 30001, 50257, 100003]


def launches():
    for x in (meta(4096, 32768, dtype=torch.float32), meta(4096, 32768), meta(1, 1)):
        _softmax.launch(x, 1)
        _softmax.launch_backward(x, x, 1)


def check_both_passes(x, dim=-1, dy=None):
    x, before = x.detach().requires_grad_(), x.clone()
    dy = randn(*x.shape, dtype=x.dtype) if dy is None else dy
    y = ops.softmax(x, dim)
    assert y.is_contiguous()
    check_softmax(y, x, dim)
    check_softmax_gradient(torch.autograd.grad(y, x, dy)[0], y, dy, dim)
    torch.testing.assert_close(x, before, rtol=0, atol=0, equal_nan=True)


def test_known_values():
    out = ops.softmax(torch.tensor([1.0, 2.0, 3.0, 4.0], device=DEVICE))
    expected = [0.0320586, 0.0871443, 0.2368828, 0.6439143]
    assert out.tolist() == pytest.approx(expected, abs=2e-7)


def test_the_gradient_is_that_of_pytorch():
    x, dy = randn(3, 7).requires_grad_(), randn(3, 7)
    wide = x.detach().double().requires_grad_()
    (expected,) = torch.autograd.grad(wide.softmax(1), wide, dy.double())
    assert_close(torch.autograd.grad(ops.softmax(x), x, dy)[0], expected, 8, scale=1)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("n_cols", WIDTHS)
def test_every_kernel(n_cols, dtype):
    check_both_passes(scores(2, n_cols, dtype=dtype))


@pytest.mark.parametrize("seed", range(30))
def test_random_shapes_strides_and_dtypes(seed):
    draw = random.Random(seed)
    shape = [draw.choice([1, 2, 3, 7, 16]) for _ in range(draw.randint(1, 4))]
    shape[draw.randrange(len(shape))] = draw.choice([1, 9, 32, 130])
    dtype, layouts = draw.choice(FLOATS), draw.choices(list(LAYOUTS.values()), k=2)
    x, dy = (layout(randn(*shape, dtype=dtype)) for layout in layouts)
    check_both_passes(x, draw.randrange(-len(shape), len(shape)), dy)


@pytest.mark.parametrize("layout", ["stepped", "padded", "unaligned", "reversed"])
def test_long_rows_in_other_layouts(layout):
    check_both_passes(LAYOUTS[layout](scores(3, 20001)))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 3), (2, 0, 4)])
@pytest.mark.parametrize("dim", [0, -1])
def test_scalars_and_empty_tensors(shape, dim):
    check_both_passes(randn(*shape), dim)


@pytest.mark.parametrize("n_cols", [8, 4097, 100003])
def test_nan_and_infinity(n_cols):
    check_both_passes(special_rows(n_cols))


def test_nan_and_infinity_down_columns():
    check_both_passes(special_rows(3001, FLOATS[-1]).T.contiguous(), dim=0)


@pytest.mark.parametrize("shape", [(), (4, 1), (1, 6)])
def test_expanded_inputs_and_gradients(shape):
    check_both_passes(randn(*shape).expand(4, 6))
    check_both_passes(randn(4, 6), dy=randn(*shape).expand(4, 6))


def test_overlapping_rows():
    check_both_passes(randn(12).unfold(0, 5, 1))


@pytest.mark.parametrize("far", [0, 1])
def test_offsets_past_int32(far):
    x, dy = (randn(3, 5, dtype=torch.float16) for _ in range(2))
    check_both_passes(far_apart(x, far), dy=dy)
    check_both_passes(x, dy=far_apart(dy, far))


def test_a_row_longer_than_any_block():
    check_both_passes(scores(2**20 + 1))


@pytest.mark.parametrize("dim", [0, 1, 2])
def test_a_strided_input_is_not_copied(dim, monkeypatch):
    x, seen = LAYOUTS["padded"](randn(3, 4, 5)), []
    monkeypatch.setattr(_softmax, "softmax_strided", lambda *views: seen.extend(views))
    out = _softmax.launch(x, dim)
    assert [view.data_ptr() for view in seen[:2]] == [x.data_ptr(), out.data_ptr()]


@pytest.mark.gpu
@pytest.mark.parametrize(
    "shape", [(100003, 33), (3000, 4096), (1500, 8193), (500, 32768), (150, 128256)]
)
def test_real_sizes(shape):
    check_both_passes(scores(*shape, dtype=FLOATS[-1]))


@pytest.mark.gpu
@pytest.mark.parametrize("n_cols", [4096, 8193, 128256])
def test_more_elements_than_int32_counts(n_cols):
    needs_memory(16)
    x = torch.randn(2**31 // n_cols + 2, n_cols, device=DEVICE, dtype=FLOATS[-1])
    y = ops.softmax(x)
    check_softmax(y[-4:], x[-4:])
    dx = _softmax.launch_backward(y, x, 1)
    check_softmax_gradient(dx[-4:], y[-4:], x[-4:])


def test_backward_twice():
    x, dy = randn(3, 7).requires_grad_(), randn(3, 7)
    y = ops.softmax(x)
    y.backward(dy, retain_graph=True)
    y.backward(dy)
    check_softmax_gradient(x.grad / 2, y, dy)


def test_a_second_derivative_is_refused():
    x = randn(3, 7).requires_grad_()
    (dx,) = torch.autograd.grad(ops.softmax(x), x, randn(3, 7), create_graph=True)
    with pytest.raises(NotImplementedError, match="no second derivative"):
        dx.square().sum().backward()


def test_the_operator_is_registered_correctly():
    torch.library.opcheck(
        torch.ops.triton_measured.softmax, (randn(6, 4).T.requires_grad_(), 0)
    )


@pytest.mark.parametrize(
    ("dim", "error"), [(2, ValueError), (-3, ValueError), (None, TypeError)]
)
def test_a_bad_dim_is_refused(dim, error):
    with pytest.raises(error, match="dim must be"):
        ops.softmax(randn(2, 3), dim)
