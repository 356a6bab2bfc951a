from functools import partial

import pytest
import torch

from snippets.kernels.norms.backward_atomic import backward_atomic
from snippets.kernels.norms.backward_chunks import backward_chunks
from snippets.kernels.norms.backward_fused import backward_fused
from snippets.kernels.norms.backward_ragged import backward_ragged
from snippets.kernels.norms.backward_two_sweeps import backward_two_sweeps
from snippets.kernels.norms.chunks import norm_chunks
from snippets.kernels.norms.long_rows import norm_long
from snippets.kernels.norms.one_row import layer_norm_one_row
from snippets.kernels.norms.partial_sums import sum_partials
from snippets.kernels.norms.ragged_rows import norm_ragged
from snippets.kernels.norms.row_tiles import norm_tiles
from snippets.kernels.norms.split_rows import norm_split
from snippets.kernels.norms.with_add import add_norm, add_norm_backward
from tests.norm_support import assert_norm, assert_rounded
from tests.support import FLOATS, meta, randn

SHAPES = [(1, 1), (7, 3), (5, 64), (9, 100), (35, 21)]
SHAPES += [pytest.param((4099, 768), marks=pytest.mark.gpu)]

each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)
each_dtype = pytest.mark.parametrize("dtype", [FLOATS[0], FLOATS[-1]])
both_norms = pytest.mark.parametrize("centre", [True, False], ids=["layer", "rms"])


def launches():
    x, weight = meta(8192, 768), meta(768)
    layer_norm_one_row(x, weight, weight)
    norm_long(x, weight, None, 1e-5, False, 256, 1)
    norm_split(x, weight, weight, 1e-5, True, 256, 1, 512)
    _, mean, rstd = norm_tiles(x, weight, weight, 1e-5, True)
    backward_atomic(x, x, weight, mean, rstd)
    backward_fused(x, x, weight, None, rstd, x.dtype, None)
    backward_two_sweeps(x, x, None, None, rstd, None, None)
    add_norm(x, x, weight, weight, 1e-5)
    add_norm_backward(x, x, x, weight, mean, rstd)
    wide = meta(8192, 768, dtype=torch.float32)
    add_norm_backward(wide, wide, wide, weight, mean, rstd)
    norm_chunks(x, weight, weight, 1e-5, True)
    backward_chunks(x, x, weight, mean, rstd, x.dtype, x.dtype)
    odd, odd_weight = meta(8192, 1001), meta(1001)
    norm_ragged(odd, odd_weight, odd_weight, 1e-5, True)
    backward_ragged(odd, odd, odd_weight, mean, rstd, x.dtype, x.dtype)


def inputs(shape, dtype):
    vectors = (randn(shape[1], dtype=dtype) for _ in range(2))
    return randn(*shape, dtype=dtype) + 2, *vectors


def statistics(x, centre):
    x = x.double()
    mean = x.mean(1, keepdim=True) * centre
    rstd = ((x - mean).square().mean(1) + 1e-5).rsqrt()
    return mean.flatten().float() if centre else None, rstd.float()


@each_shape
@each_dtype
def test_one_row(shape, dtype):
    tensors = inputs(shape, dtype)
    assert_norm([layer_norm_one_row(*tensors)], *tensors, centre=True)


@each_shape
@each_dtype
@both_norms
@pytest.mark.parametrize(
    "step",
    [
        partial(norm_tiles, rows=2),
        partial(norm_long, block=32, num_warps=1),
        partial(norm_split, block=32, num_warps=1, width=48),
        partial(norm_ragged, programs=8),
        partial(norm_chunks, rows=2, block=32),
    ],
    ids=["tiles", "long", "split", "ragged", "chunks"],
)
def test_forward_and_its_statistics(step, centre, shape, dtype):
    tensors = inputs(shape, dtype)
    out, *saved = step(*tensors, 1e-5, centre)
    assert_norm([out], *tensors, centre=centre)
    expected = statistics(tensors[0], centre)
    torch.testing.assert_close(saved, expected, rtol=2e-6, atol=0)


@each_shape
@each_dtype
def test_backward_atomic(shape, dtype):
    (x, weight, bias), grad = inputs(shape, dtype), randn(*shape, dtype=dtype)
    gradients = backward_atomic(grad, x, weight, *statistics(x, True))
    assert_norm([None, *gradients], x, weight, bias, grad, centre=True)


@each_shape
@each_dtype
@both_norms
@pytest.mark.parametrize(
    "step",
    [
        partial(backward_fused, programs=2, rows=2),
        partial(backward_two_sweeps, programs=8, block=32),
        partial(backward_ragged, programs=8, rows=2),
        partial(backward_chunks, programs=2, rows=2, block=32),
    ],
    ids=["fused", "two_sweeps", "ragged", "chunks"],
)
def test_backward_with_partial_sums(step, centre, shape, dtype):
    (x, weight, bias), grad = inputs(shape, dtype), randn(*shape, dtype=dtype)
    gradients = step(grad, x, weight, *statistics(x, centre), dtype, torch.float32)
    assert_norm([None, *gradients], x, weight, bias, grad, centre=centre)


@pytest.mark.parametrize("shape", [(1, 1), (5, 1030), (300, 17)], ids=str)
def test_sum_partials(shape):
    partials = randn(*shape)
    total = sum_partials(partials, torch.float16)
    assert_rounded(total, partials.double().sum(0), partials.abs().sum(0))


def test_what_the_steps_do_not_accept_is_refused():
    x, weight, bias = inputs((4, 6), torch.float32)
    mean, rstd = statistics(x, True)
    for other in (x.T, x[0], x[:0]):
        with pytest.raises(ValueError, match="x must be a contiguous matrix"):
            norm_long(other, None, None, 1e-5, True)
    for other in (weight[:5], randn(12)[::2]):
        with pytest.raises(ValueError, match="one value a column"):
            layer_norm_one_row(x, other, bias)
    with pytest.raises(ValueError, match="at most 32768 columns"):
        norm_tiles(meta(2, 32769), None, None, 1e-5, True)
    with pytest.raises(ValueError, match="grad must be contiguous"):
        backward_atomic(weight.expand(4, 6), x, weight, mean, rstd)
    with pytest.raises(ValueError, match="one value a row"):
        backward_fused(x, x, weight, mean[:3], rstd, None, None)
    with pytest.raises(ValueError, match="partials must be a contiguous matrix"):
        sum_partials(x.T, x.dtype)
