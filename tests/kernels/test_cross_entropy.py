import pytest
import torch

from snippets.kernels.cross_entropy.aligned import aligned_gradient, aligned_losses
from snippets.kernels.cross_entropy.any_strides import strided_gradient, strided_losses
from snippets.kernels.cross_entropy.early_gradient import losses_and_gradient
from snippets.kernels.cross_entropy.few_classes import short_gradient, short_losses
from snippets.kernels.cross_entropy.recompute import row_losses
from snippets.kernels.cross_entropy.totals import TOTAL_BLOCK, count_targets, total_of
from tests.softmax_support import check_cross_entropy, scores, special_rows, targets
from tests.support import DEVICE, FLOATS, assert_close, meta, randn

# Tiny blocks, so that a short row takes several turns of every loop.
SMALL = {"packets": 4, "num_warps": 1}


def recompute(logits, target):
    logits = logits.detach().requires_grad_()
    losses = row_losses(logits, target)
    return losses, torch.autograd.grad(losses.sum(), logits)[0]


def aligned(logits, target):
    losses, saved = aligned_losses(logits, target, **SMALL)
    one = logits.new_ones(())
    return losses, aligned_gradient(logits, target, saved, one, width=40, **SMALL)


def early(logits, target):
    losses, _, grad = losses_and_gradient(logits, target, **SMALL)
    return losses, grad


def strided(logits, target):
    losses, saved = strided_losses(logits, target, tile=32)
    grad, one = torch.empty_like(logits), logits.new_ones(())
    return losses, strided_gradient(logits, target, saved, grad, one, tile=32)


each_step = pytest.mark.parametrize("step", [recompute, aligned, early, strided])


def launches():
    logits, target = meta(4096, 50257), meta(4096, dtype=torch.int64)
    recompute(logits, target)
    count = count_targets(target, -100)
    losses, saved = aligned_losses(logits, target)
    loss = total_of(losses, logits.dtype, count)
    grad = losses_and_gradient(logits, target, count)[2]
    aligned_gradient(logits, target, saved, loss, count, written=grad)
    logits = meta(4096, 128)
    strided_losses(logits, target)
    short_losses(meta(4096, 10), target)
    short_gradient(meta(4096, 10), target, saved, loss, count)
    strided_gradient(logits, target, saved, logits, loss, count)


@each_step
def test_known_values(step):
    logits = torch.tensor([[1.0, 2.0, 3.0, 4.0]], device=DEVICE)
    losses, grad = step(logits, torch.tensor([3], device=DEVICE))
    assert losses.item() == pytest.approx(0.4401897, abs=3e-7)
    expected = [0.0320586, 0.0871443, 0.2368828, 0.6439143 - 1]
    assert grad[0].tolist() == pytest.approx(expected, abs=3e-7)


@each_step
@pytest.mark.parametrize("shape", [(1, 1), (8, 3), (8, 11), (3, 64), (3, 99)])
def test_values(step, shape):
    logits, target = scores(*shape), targets(shape[1], shape[0])
    check_cross_entropy(*step(logits, target), logits, target, reduction="none")


def test_recompute_over_several_blocks():
    logits, target = scores(3, 9001), targets(9001, 3)
    check_cross_entropy(*recompute(logits, target), logits, target, reduction="none")


@each_step
@pytest.mark.parametrize("dtype", FLOATS)
def test_extreme_values(step, dtype):
    logits, target = special_rows(67, dtype), targets(67, 10)
    check_cross_entropy(*step(logits, target), logits, target, reduction="none")


@each_step
def test_a_target_that_is_no_class_reads_nothing(step):
    target = torch.tensor([-1, 2, 11, 2**32 + 1, -(2**62)], device=DEVICE)
    losses, grad = step(scores(5, 11), target)
    assert losses.isnan().tolist() == [True, False, True, True, True]
    assert torch.equal(grad.isnan(), losses.isnan()[:, None].expand_as(grad))


@pytest.mark.parametrize(("dloss", "is_kept"), [(1.0, True), (0.5, False)])
def test_an_early_gradient_is_written_again_only_if_the_bet_was_lost(dloss, is_kept):
    logits, target = scores(3, 99), targets(99, 3)
    saved, marked = aligned_losses(logits, target)[1], torch.full_like(logits, 7)
    dloss = logits.new_full((), dloss)
    aligned_gradient(logits, target, saved, dloss, written=marked)
    if is_kept:
        assert (marked == 7).all()
    else:
        check_cross_entropy(None, marked, logits, target, dloss, reduction="sum")


@pytest.mark.parametrize("n", [0, 1, TOTAL_BLOCK, 2 * TOTAL_BLOCK + 1])
def test_totals(n):
    x, target = randn(n).abs(), torch.randint(3, (n,), device=DEVICE)
    count = count_targets(target, 3)
    assert count == n and count_targets(target, 0) == (target != 0).sum()
    assert_close(total_of(x, torch.float32), x.double().sum(), ulps=4)
    assert_close(total_of(x, torch.float32, count), x.double().mean(), ulps=4)


@each_step
def test_targets_of_another_length_are_refused(step):
    with pytest.raises(ValueError, match=r"target must \w+ 4 contiguous"):
        step(randn(4, 6), targets(6, 3))
