import itertools
import random

import pytest
import torch

from snippets import ops
from snippets.ops import _sum
from tests.support import (
    DEVICE,
    FLOATS,
    INTERPRETED,
    LAYOUTS,
    assert_sum,
    far_apart,
    meta,
    needs_memory,
    randn,
)

INF, NAN = float("inf"), float("nan")


def launches():
    _sum.launch(meta(8, 2**29), [1])
    _sum.launch(meta(4096, 50257), [0])
    _sum.launch(meta(2**20, 3), [1])
    _sum.launch(meta(64, 32, 16, 48, dtype=torch.float32), [0, 2])


def check(x, dim):
    before = x.clone()
    out = ops.sum(x, dim)
    assert out.dtype == x.dtype and out.is_contiguous()
    assert_sum(out, x, dim)
    assert torch.equal(x, before)


def check_exactly(shape, dim, dtype=torch.float32):
    """Small non-zero integers add up exactly, so one term lost or doubled shows."""
    x = torch.randint(1, 4, shape, device=DEVICE).to(dtype)
    x *= torch.randint(0, 2, shape, device=DEVICE) * 2 - 1
    assert torch.equal(ops.sum(x, dim), x.double().sum(dim).to(dtype))


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize(
    "shape",
    [
        *[(1, 1), (1, 5), (700, 2), (700, 3), (300, 8), (300, 17), (70, 64)],
        *[(37, 100), (9, 1000), (5, 4096), (5, 4097), (3, 70001), (2, 2**17)],
        (1, 2**20 + 1),
        *(
            pytest.param(shape, marks=pytest.mark.gpu)
            for shape in [(8, 2**22), (4096, 4096), (1001, 50257), (2**22 + 3, 7)]
        ),
    ],
    ids=str,
)
def test_every_term_is_added_once(shape, dim):
    check_exactly(shape, dim, torch.float16)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("shape", "dim"), [((6, 300), -1), ((40000, 5), 0)])
def test_values(shape, dim, dtype):
    check(randn(*shape, dtype=dtype), dim)


@pytest.mark.parametrize("seed", range(60 if INTERPRETED else 20))
def test_random_shapes_dimensions_strides_and_dtypes(seed):
    pick = random.Random(seed)
    torch.manual_seed(seed)
    shape = [pick.choice([1, 2, 3, 7, 16]) for _ in range(pick.randint(1, 4))]
    shape[pick.randrange(len(shape))] *= pick.choice([1, 1, 9, 128])
    stored = [size if pick.random() < 0.85 else 1 for size in shape]
    x = randn(*stored, dtype=pick.choice(FLOATS))
    x = pick.choice(list(LAYOUTS.values()))(x).expand(shape)
    order = pick.sample(range(x.dim()), x.dim())
    dims = pick.sample(range(x.dim()), pick.randint(1, x.dim()))
    check(x.permute(order), tuple(d - pick.choice([0, x.dim()]) for d in dims))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dim", [0, 1])
def test_long_sums_in_each_layout(layout, dim):
    check(LAYOUTS[layout](randn(40001, 3).transpose(0, dim)), dim)


@pytest.mark.parametrize("dim", [None, (), [2, 0, 1], (-1,)])
def test_ways_to_name_dimensions(dim):
    check(randn(3, 4, 5), dim)


@pytest.mark.parametrize(
    ("shape", "dim"),
    [((), 0), ((), -1), ((0,), 0), ((3, 0), 1), ((3, 0), 0), ((0, 0), (0, 1))],
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_scalars_and_empty_tensors(shape, dim, dtype):
    check(randn(*shape, dtype=dtype), dim)


def test_overlapping_elements():
    for dim in (0, 1):
        check(randn(400).unfold(0, 150, 3), dim)


@pytest.mark.parametrize("n_cols", [2, 301, 70001])
def test_nan_and_infinity_stay_in_their_own_rows(n_cols):
    x = torch.zeros(7, n_cols, device=DEVICE)
    x[1, -1], x[3, 0], x[4, 0], x[4, -1], x[6] = NAN, INF, INF, -INF, -0.0
    expected = torch.tensor([0, NAN, 0, INF, NAN, 0, 0], device=DEVICE)
    for out in (ops.sum(x, 1), ops.sum(x.T.contiguous(), 0)):
        torch.testing.assert_close(out, expected, rtol=0, atol=0, equal_nan=True)
        assert not out[6].signbit()


def test_running_totals_and_parts_are_float32():
    ones = torch.ones(2**17, device=DEVICE, dtype=torch.float16)
    assert ops.sum(ones[:60000], 0).item() == 60000
    assert ops.sum(ones, 0).item() == INF
    assert ops.sum(torch.cat([ones, -ones, ones[:3]]) * 6e3, 0).item() == 18000


@pytest.mark.parametrize(("far", "dim"), list(itertools.product([0, 1], repeat=2)))
def test_offsets_past_int32(far, dim):
    check(far_apart(randn(3, 301, dtype=torch.float16).transpose(0, far), far), dim)


@pytest.mark.gpu
def test_more_elements_than_int32_counts():
    needs_memory(16)
    x = torch.zeros(2**31 + 1000, device=DEVICE, dtype=torch.float16)
    x[:: 2**21], x[-7:] = 1, 2
    assert ops.sum(x, 0).item() == 1025 + 14
    assert ops.sum(x[: 2**31 - 1], 0).item() == 1024
    assert ops.sum(x.view(-1, 8), 0).tolist() == [1025, *[2] * 7]
    assert torch.equal(ops.sum(x[:, None], 1), x)


@pytest.mark.gpu
def test_the_same_bits_every_time():
    x = randn(8, 2**22)
    assert len({tuple(ops.sum(x, 1).tolist()) for _ in range(50)}) == 1


@pytest.mark.gpu
def test_a_strided_tensor_is_not_copied():
    x = randn(64, 64, 64, 64)[:, ::2].permute(2, 0, 3, 1)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    ops.sum(x, (0, 1))
    assert torch.cuda.max_memory_allocated() - before < x.nbytes / 4


@pytest.mark.parametrize(
    ("shape", "dim"), [((3, 4, 5), 1), ((3, 4, 5), (2, 0)), ((), 0), ((2, 0), 1)]
)
def test_first_and_second_derivatives(shape, dim):
    x = randn(*shape).requires_grad_()
    grad = LAYOUTS["reversed"](torch.randn_like(x.sum(dim)))
    found = []
    for total in (ops.sum, torch.sum):
        (first,) = torch.autograd.grad(total(x, dim) ** 2, x, grad, create_graph=True)
        found.append((first, *torch.autograd.grad(first.sum(), x)))
    torch.testing.assert_close(*found)


@pytest.mark.parametrize(
    ("dim", "error", "message"),
    [
        (2, ValueError, "dim must be from -2 to 1, not 2"),
        ((0, -3), ValueError, "dim must be from -2 to 1, not -3"),
        ((1, -1), ValueError, "each dimension at most once"),
        (1.0, TypeError, "dim must be an int, not float"),
        (True, TypeError, "dim must be an int, not bool"),
        ("1", TypeError, "dim must be an int, not str"),
    ],
)
def test_a_bad_dim_is_refused(dim, error, message):
    with pytest.raises(error, match=message):
        ops.sum(randn(3, 4), dim)


@pytest.mark.parametrize("keepdim", [False, True])
@pytest.mark.parametrize("dim", [None, 0, -1, (0, 2), ()])
@pytest.mark.parametrize("shape", [(3, 4, 5), (3, 0, 5)])
def test_keepdim_and_its_gradient(shape, dim, keepdim):
    x = torch.randint(9, shape, device=DEVICE).float().requires_grad_()
    outs = ops.sum(x, dim, keepdim), torch.sum(x, dim, keepdim)
    grad = randn(*outs[1].shape)
    torch.testing.assert_close(*([y, *torch.autograd.grad(y, x, grad)] for y in outs))


def test_everything_is_summed_unless_a_dimension_is_given():
    x = torch.arange(6.0, device=DEVICE)
    assert ops.sum(x.view(2, 3)).item() == 15
    assert ops.sum(x[5], keepdim=True).tolist() == 5
    with pytest.raises(TypeError, match="keepdim must be a bool, not int"):
        ops.sum(x, 0, 1)
