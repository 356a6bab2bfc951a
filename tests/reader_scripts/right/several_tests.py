"""Has no main program, only functions for pytest."""

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def scale(src, dst, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + i, tl.load(src + i, mask=i < n) * factor, mask=i < n)


def scaled(x, factor):
    assert x.is_cuda and x.is_contiguous()
    out = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    scale[(triton.cdiv(x.numel(), 64),)](x, out, x.numel(), factor, BLOCK=64)
    return out


pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def generator():
    return torch.Generator("cuda").manual_seed(0)


@pytest.mark.parametrize("n", [3, 100])
def test_values(n, generator):
    x = torch.randn(n, device="cuda", generator=generator)
    torch.testing.assert_close(scaled(x, 3), x * 3)


def test_a_block_must_be_a_power_of_two():
    x = torch.ones(100, device="cuda")
    with pytest.raises(triton.CompilationError):
        scale[(1,)](x, x, 100, 3, BLOCK=100)
