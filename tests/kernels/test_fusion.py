import pytest
import torch

from snippets.kernels.fusion.chain import chain, chain_eager
from snippets.kernels.fusion.fused import fused
from snippets.kernels.fusion.recompute import gate_fused, gate_split
from snippets.kernels.fusion.unfused import unfused
from snippets.runtime import DEVICE
from tests.support import FLOATS, assert_close, meta, randn

SIZES = [0, 1, 1023, 1025, 5000, pytest.param(2**24 + 1, marks=pytest.mark.gpu)]


def launches():
    x = meta(2**15, 4096)
    fused(x, 1.7, 0.3, x)
    unfused(x, 1.7, 0.3, x)
    chain(x, 4)
    gate_fused(x, meta(4096, dtype=torch.float32), 2)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("step", "roundings"), [(fused, 1), (unfused, 3)])
def test_four_steps(n, dtype, step, roundings):
    x, skip = randn(n, dtype=dtype), randn(n, dtype=dtype)
    expected = torch.relu(x.double() * 1.75 + 0.375) + skip.double()
    terms = 1.75 * x.double().abs() + 0.375
    assert_close(step(x, 1.75, 0.375, skip), expected, ulps=roundings, scale=terms)


@pytest.mark.parametrize("step", [fused, unfused])
def test_nan_and_infinity_pass_through_as_in_pytorch(step):
    x = torch.tensor([torch.nan, torch.inf, -torch.inf, 1.0], device=DEVICE)
    skip = torch.ones_like(x)
    assert_close(step(x, 2.0, 1.0, skip), torch.relu(x.double() * 2 + 1) + 1)


def test_fusing_removes_the_rounding_between_steps():
    x, skip = randn(5000, dtype=torch.float16), randn(5000, dtype=torch.float16)
    exact = torch.relu(x.double() * 1.7 + 0.3) + skip.double()
    errors = [(step(x, 1.7, 0.3, skip) - exact).norm() for step in (fused, unfused)]
    assert errors[0] < 0.8 * errors[1]


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("length", [1, 3, 16])
def test_chain(n, length):
    x = randn(n)
    expected = chain_eager(x.double(), length)
    assert_close(chain(x, length), expected, ulps=length, scale=x.abs() + 1)


def test_the_chain_is_the_one_that_the_lesson_describes():
    x = torch.tensor([-4.0, 0.0])
    assert chain_eager(x, 4).tolist() == [5 * 1.0625, 0.75 * 1.0625]


@pytest.mark.parametrize(
    "shape",
    [
        (0, 3),
        (3, 0),
        (1, 1),
        (37, 61),
        pytest.param((4097, 4096), marks=pytest.mark.gpu),
    ],
)
@pytest.mark.parametrize("step", [gate_fused, gate_split])
def test_gate(shape, step):
    x, w = randn(*shape), randn(shape[1])
    assert_close(step(x, w, 2), x.double() * w.double().sin().sin(), ulps=6)


@pytest.mark.parametrize("step", [fused, unfused])
@pytest.mark.parametrize(
    ("x", "skip", "message"),
    [
        (meta(4), meta(5), "same shape"),
        (meta(4, dtype=torch.int32), meta(4, dtype=torch.int32), "not torch.int32"),
        (meta(4), meta(8)[::2], "contiguous"),
        (meta(2**31), meta(2**31), "below 2"),
    ],
)
def test_what_four_steps_do_not_accept_is_refused(step, x, skip, message):
    with pytest.raises(ValueError, match=message):
        step(x, 1.0, 0.0, skip)


def test_what_the_other_steps_do_not_accept_is_refused():
    w = meta(4, dtype=torch.float32)
    for x in (meta(4, 4).T, meta(4, 4, dtype=torch.float64), meta(2**29, 4)):
        with pytest.raises(ValueError, match="must be"):
            chain(x, 2)
        with pytest.raises(ValueError, match="must be"):
            gate_fused(x, w, 2)
    with pytest.raises(ValueError, match="one float32 for each column"):
        gate_fused(meta(4, 5), w, 2)
