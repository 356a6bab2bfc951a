import pytest
import torch

from snippets.kernels.compiler.add_whole_blocks import add_whole_blocks
from tests.support import FLOATS, LAYOUTS, assert_close, meta, randn

SIZES = [0, 1, 1023, 1024, 1025, 3072, pytest.param(2**24 + 1, marks=pytest.mark.gpu)]


def launches():
    x = meta(2**24 + 1)
    add_whole_blocks(x, x)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("dtype", FLOATS)
def test_add_whole_blocks(n, dtype):
    x, y = randn(n, dtype=dtype), randn(n, dtype=dtype)
    assert_close(add_whole_blocks(x, y), x.double() + y.double(), ulps=0.5)


def test_inputs_need_not_be_aligned():
    x, y = LAYOUTS["unaligned"](randn(2049)), randn(2049)
    assert torch.equal(add_whole_blocks(x, y), x + y)


def test_what_it_does_not_accept_is_refused():
    x = randn(8)
    for other in (randn(9), x.half(), randn(16)[::2], x.to("meta")):
        with pytest.raises(ValueError, match="x and y must"):
            add_whole_blocks(x, other)
    with pytest.raises(ValueError, match="below 2"):
        add_whole_blocks(meta(2**31), meta(2**31))
