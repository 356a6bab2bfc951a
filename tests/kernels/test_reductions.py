from functools import partial

import pytest
import torch

from snippets.kernels.reductions.any_layout import sum_any
from snippets.kernels.reductions.atomics import sum_atomics
from snippets.kernels.reductions.looped import sum_looped
from snippets.kernels.reductions.odd_rows import sum_odd_rows
from snippets.kernels.reductions.one_block import sum_one_block
from snippets.kernels.reductions.tiled import sum_tiled
from snippets.kernels.reductions.two_passes import sum_two_passes
from tests.support import FLOATS, LAYOUTS, assert_sum, far_apart, meta, randn

ANY_STRIDES = {
    "looped": partial(sum_looped, block=64),
    "tiled": partial(sum_tiled, block_rows=4, block_cols=64),
}
SPLIT = {
    "two passes": partial(sum_two_passes, n_parts=3, block=64),
    "atomics": partial(sum_atomics, n_parts=3, block=64),
}
STEPS = {"one block": sum_one_block, **ANY_STRIDES, **SPLIT}


def launches():
    x = meta(4096, 4096)
    sum_looped(x)
    sum_tiled(x.T, 64, 64)
    sum_two_passes(x)
    sum_atomics(x)
    sum_any(x, meta(2, 4096), 1, 2048)
    sum_odd_rows(meta(4096, 255), meta(1, 4096), 16, 128)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "shape",
    [
        *[(0, 5), (3, 0), (5, 3), (2, 64), (7, 333)],
        pytest.param((1024, 4096), marks=pytest.mark.gpu),
    ],
    ids=str,
)
def test_row_sums(step, shape, dtype):
    x = randn(*shape, dtype=dtype)
    assert_sum(STEPS[step](x), x, 1)


@pytest.mark.parametrize("shape", [(1, 8), (5, 9), (7, 333), (16, 255)], ids=str)
@pytest.mark.parametrize("n_parts", [1, 3])
def test_odd_rows(shape, n_parts):
    x = randn(*shape)
    parts = sum_odd_rows(x, x.new_empty(n_parts, len(x)), block_rows=4, block_cols=32)
    assert_sum(parts.sum(0), x, 1)


@pytest.mark.parametrize("step", ANY_STRIDES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_strides(step, layout):
    x = LAYOUTS[layout](randn(7, 100))
    assert_sum(STEPS[step](x), x, 1)


@pytest.mark.parametrize("step", ANY_STRIDES)
@pytest.mark.parametrize("far", [0, 1])
def test_offsets_past_int32(step, far):
    x = far_apart(randn(3, 3, dtype=torch.float16), far)
    assert_sum(STEPS[step](x), x, 1)


def test_each_part_of_any_layout_holds_its_own_blocks():
    x = randn(3, 2, 5, 4).permute(1, 3, 0, 2)
    parts = sum_any(x, randn(2, 2, 4), block_rows=4, block_cols=4)
    matrix, block_of = x.reshape(8, 15), torch.arange(15) // 4
    for part in range(2):
        assert_sum(parts[part].flatten(), matrix[:, block_of % 2 == part], 1)


def test_what_the_steps_do_not_accept_is_refused():
    for step in STEPS.values():
        with pytest.raises(ValueError, match=r"x must be a .*matrix"):
            step(randn(5))
        with pytest.raises(ValueError, match=r"x must be a .*matrix"):
            step(meta(2, 2**30 + 1))
    for step in (sum_one_block, *SPLIT.values()):
        with pytest.raises(ValueError, match="contiguous"):
            step(randn(3, 4).T)
    with pytest.raises(ValueError, match="at most 65,536 columns, not 65537"):
        sum_one_block(meta(1, 65537))
    for step in SPLIT.values():
        with pytest.raises(ValueError, match="65,535 rows"):
            step(meta(65536, 4))
        with pytest.raises(ValueError, match="n_parts must be from 1"):
            step(randn(2, 4), n_parts=0)
    with pytest.raises(ValueError, match="x must be"):
        sum_any(randn(3, 4), randn(1, 4), 2, 2)
    with pytest.raises(ValueError, match="out must have one part"):
        sum_any(randn(3, 4), randn(3, 2).T, 2, 2)
