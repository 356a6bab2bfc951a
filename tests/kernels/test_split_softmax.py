import pytest
import torch

from snippets.kernels.split_softmax.backward import shard_dots, shard_dx
from snippets.kernels.split_softmax.forward import measure, normalise
from tests.softmax_support import (
    check_softmax,
    check_softmax_gradient,
    scores,
    special_rows,
)
from tests.support import DEVICE, FLOATS, meta, randn

# Three shards leave a masked lane in the merge. 70 columns take three turns of a loop.
each_split = pytest.mark.parametrize("widths", [[5], [32, 32], [70, 1, 33]], ids=str)


def launches():
    x = meta(4096, 25129)
    pairs = measure(x)
    for n_shards in (1, 3):
        normalise(x, pairs.expand(n_shards, -1, -1))
    shard_dx(x, x, shard_dots(x, x))


def cut(x, widths):
    return [shard.contiguous() for shard in x.split(widths, dim=1)]


def softmax(x, widths, block=32):
    shards = cut(x, widths)
    pairs = torch.stack([measure(shard, block) for shard in shards])
    return torch.cat([normalise(shard, pairs, block) for shard in shards], dim=1)


def gradient(y, dy, widths, block=32):
    shards = list(zip(cut(y, widths), cut(dy, widths), strict=True))
    dots = sum(shard_dots(*shard, block) for shard in shards)
    return torch.cat([shard_dx(*shard, dots, block) for shard in shards], dim=1)


def test_a_pair_is_the_maximum_and_the_sum():
    pairs = measure(torch.tensor([[1.0, 2.0], [5.0, 5.0]], device=DEVICE))
    assert pairs.flatten().tolist() == pytest.approx([2, 1.3678794, 5, 2])


@each_split
def test_values(widths):
    x = scores(3, sum(widths))
    check_softmax(softmax(x, widths), x)


@pytest.mark.parametrize("dtype", FLOATS)
def test_extreme_values_and_shards_of_nothing_but_minus_infinity(dtype):
    x = special_rows(67, dtype)
    check_softmax(softmax(x, [23, 22, 22]), x)


@each_split
def test_gradient(widths):
    y, dy = scores(3, sum(widths)).softmax(1), randn(3, sum(widths))
    check_softmax_gradient(gradient(y, dy, widths), y, dy)


@pytest.mark.gpu
def test_real_sizes():
    widths, x = [25128, 25129], scores(600, 50257, dtype=FLOATS[-1])
    y, dy = softmax(x, widths, 4096), torch.randn_like(x)
    check_softmax(y, x)
    check_softmax_gradient(gradient(y, dy, widths, 4096), y, dy)


def test_what_the_kernels_do_not_accept_is_refused():
    x = randn(3, 4)
    for shard in (x.T, x[:, :0]):
        with pytest.raises(ValueError, match="contiguous matrices"):
            measure(shard)
    for pairs in (randn(3, 2), randn(2, 4, 2), randn(0, 3, 2)):
        with pytest.raises(ValueError, match=r"must have shape \[shards, 3, 2\]"):
            normalise(x, pairs)
    with pytest.raises(ValueError, match=r"dots must have shape \[3\], not \[4\]"):
        shard_dx(x, x, randn(4))
