"""In bfloat16, the kernels whose own tests use other dtypes.

On a GPU, this folder's guard also runs each of these launches by the simulator.
"""

import pytest
import torch

from snippets.kernels.attention.window import attention_window
from snippets.kernels.basics.add_padded import add_padded
from snippets.kernels.fusion.chain import chain, chain_eager
from snippets.kernels.grid_layout.grouped import outer_sum
from snippets.kernels.grid_layout.one_axis import copy_1d
from snippets.kernels.grid_layout.persistent import add_persistent
from snippets.kernels.grid_layout.two_axes import copy_2d
from snippets.kernels.matmul.one_element import matmul_one_element
from snippets.kernels.reductions.odd_rows import sum_odd_rows
from snippets.kernels.split_softmax.backward import shard_dots, shard_dx
from snippets.kernels.strides.add_tokens import add_tokens
from snippets.kernels.strides.copy_matrix import copy_matrix
from snippets.kernels.strides.copy_vector import copy_vector
from snippets.kernels.strides.elementwise import fill_strided
from snippets.kernels.strides.transpose_naive import transpose_naive
from tests.attention_support import check_attention
from tests.matmul_support import check_product
from tests.support import HAS_BFLOAT16, assert_close, assert_sum, randn

pytestmark = pytest.mark.skipif(not HAS_BFLOAT16, reason="needs bfloat16")


def values(*shape):
    return randn(*shape, dtype=torch.bfloat16)


@pytest.mark.parametrize(
    ("launcher", "reference", "shapes"),
    [
        (add_padded, torch.add, [(99,), (99,)]),
        (add_persistent, torch.add, [(99,), (99,)]),
        (add_tokens, torch.add, [(2, 3, 37), (37,)]),
        (outer_sum, lambda a, b: a[:, None] + b, [(9,), (70,)]),
        (copy_1d, torch.clone, [(9, 70)]),
        (copy_2d, torch.clone, [(9, 70)]),
        (copy_matrix, torch.clone, [(9, 70)]),
        (copy_vector, torch.clone, [(99,)]),
        (transpose_naive, torch.t, [(9, 70)]),
    ],
)
def test_one_rounding_at_most(launcher, reference, shapes):
    inputs = [values(*shape) for shape in shapes]
    assert torch.equal(launcher(*inputs), reference(*inputs))


def test_fill():
    x = values(5, 7).T
    fill_strided(x, 0.3)
    assert torch.equal(x, torch.full_like(x, 0.3))


def test_chain():
    x = values(99)
    assert_close(chain(x, 3), chain_eager(x.double(), 3), ulps=3, scale=x.abs() + 1)


def test_one_element_a_program():
    a, b = values(3, 70), values(70, 5)
    check_product(matmul_one_element(a, b), a, b)


def test_window():
    q, k, v = values(3, 2, 40, 16)
    check_attention(attention_window(q, k, v, 17, block=16), q, k, v, window=17)


def test_odd_rows():
    x, out = values(5, 37), randn(1, 5)
    sum_odd_rows(x, out, 2, 32)
    assert_sum(out[0], x, 1)


def test_the_gradient_of_a_split_softmax():
    y, dy = values(3, 70).softmax(-1), values(3, 70)
    dots = shard_dots(y, dy)
    assert_sum(dots, y.double() * dy, 1)
    expected = y.double() * (dy.double() - dots[:, None])
    assert_close(shard_dx(y, dy, dots), expected)
