import pytest
import torch

from snippets.kernels.basics.add import add
from snippets.kernels.basics.add_padded import add_padded
from snippets.kernels.basics.fill import fill
from tests.support import FLOATS, assert_close, meta, randn

SIZES = [
    0,
    1,
    3,
    1023,
    1024,
    1025,
    5000,
    pytest.param(2**24 + 1, marks=pytest.mark.gpu),
]


def launches():
    for dtype in (torch.float32, torch.int32):
        x = meta(2**24, dtype=dtype)
        add(x, x)
        fill(x, 7)
    add_padded(x, x[:1000])


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("dtype", FLOATS)
def test_add(n, dtype):
    x, y = randn(n, dtype=dtype), randn(n, dtype=dtype)
    assert_close(add(x, y), x.double() + y.double(), ulps=0.5)


@pytest.mark.parametrize("block", [1, 4, 1024])
def test_add_int32_is_exact_at_any_block_size(block):
    x, y = randn(37, dtype=torch.int32) + 2**29, randn(37, dtype=torch.int32)
    assert torch.equal(add(x, y, block), x + y)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize(("dtype", "value"), [(torch.float32, 2.5), (torch.int32, -3)])
def test_fill_writes_its_elements_and_no_others(n, dtype, value):
    buffer = randn(n + 8, dtype=dtype)
    expected = buffer.clone()
    expected[:n] = value
    fill(buffer[:n], value)
    assert torch.equal(buffer, expected)


def test_what_the_steps_do_not_accept_is_refused():
    x = randn(8)
    for other in (randn(9), x.half(), randn(16)[::2], x.to("meta")):
        with pytest.raises(ValueError, match="x and y must"):
            add(x, other)
    with pytest.raises(ValueError, match="below 2"):
        add(meta(2**31), meta(2**31))
    for out in (x[::2], meta(2**31)):
        with pytest.raises(ValueError, match="out must be contiguous"):
            fill(out, 1.0)


@pytest.mark.parametrize(("n_x", "n_y"), [(1, 0), (9, 9), (37, 5), (37, 16)])
def test_add_padded(n_x, n_y):
    x, y = randn(n_x), randn(n_y)
    padded = torch.nn.functional.pad(y, (0, n_x - n_y))
    assert torch.equal(add_padded(x, y, block=8), x + padded)
    with pytest.raises(ValueError, match="len"):
        add_padded(x, randn(n_x + 1))
