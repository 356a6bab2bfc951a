"""Only the second size reaches past the end."""

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def count_up(out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, i)  # here


@pytest.mark.parametrize("n", [64, 65])
def test_count_up(n):
    out = torch.zeros(n, dtype=torch.int32, device="cuda")
    count_up[(triton.cdiv(n, 32),)](out, BLOCK=32)
    assert out.tolist() == list(range(n))
