import pytest
import torch

from snippets.kernels.linear_loss.accumulate import accumulate
from snippets.kernels.linear_loss.accumulate_by_engine import accumulate_by_engine
from snippets.kernels.linear_loss.finish import finish
from snippets.kernels.linear_loss.in_place import gradient_in_place
from snippets.kernels.matmul.shapes import Tiles
from tests.matmul_support import small_integers
from tests.support import DEVICE, FLOATS, assert_close, meta, randn


def launches():
    logits, x = meta(4096, 32000), meta(4096, 4096)
    saved, sums = meta(4096, 2, dtype=torch.float32), meta(32000, 4096).float()
    gradient_in_place(logits, meta(4096, dtype=torch.int64), saved, (0, 32000))
    accumulate(logits.T, x, sums)
    accumulate_by_engine(logits.T, x, sums)
    finish(sums, meta(32000, 4096), dloss=meta())


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_gradient_of_some_of_the_classes(dtype):
    logits, dloss = randn(3, 50, dtype=dtype), randn(3)
    target = torch.tensor([20, -100, 19], device=DEVICE)
    exact = logits.double().requires_grad_()
    losses = torch.nn.functional.cross_entropy(exact, target, reduction="none")
    (expected,) = torch.autograd.grad(losses, exact, 2 * dloss.double())
    top = logits.float().amax(1)
    saved = torch.stack([top, (logits - top[:, None]).exp().sum(1)], 1)
    chunk = logits[:, 20:].contiguous()
    gradient_in_place(chunk, target, saved, (20, 50), scale=2.0, dloss=dloss, block=16)
    assert_close(chunk, expected[:, 20:], ulps=16 if dtype == torch.float32 else 1)


@pytest.mark.parametrize("by_descriptor", [False, True])
@pytest.mark.parametrize("transposed", [False, True])
def test_products_add_up_over_chunks(by_descriptor, transposed):
    a, b = (torch.randint(-3, 4, s, device=DEVICE).half() for s in [(40, 48), (48, 24)])
    a = a.T.contiguous().T if transposed else a
    sums, tiles = torch.full((40, 24), float("nan"), device=DEVICE), Tiles(32, 16, 16)
    accumulate(a[:, :24], b[:24], sums, True, tiles, by_descriptor)
    accumulate(a[:, 24:], b[24:], sums, False, tiles, by_descriptor)
    assert torch.equal(sums.double(), a.double() @ b.double())


@pytest.mark.gpu
@pytest.mark.parametrize("sizes", [(40, 24, 48), (3000, 2052, 1040)], ids=str)
def test_the_copy_engine_adds_each_product_once(sizes):
    M, N, K = sizes
    a, b = small_integers(K, M).T, small_integers(N, K).T
    sums = torch.full((M, N), float("nan"), device=DEVICE)
    accumulate_by_engine(a[:, :24], b[:24], sums, first=True)
    accumulate_by_engine(a[:, 24:], b[24:], sums)
    assert torch.equal(sums.double(), a.double() @ b.double())


def test_sums_are_scaled_before_they_are_rounded():
    sums = randn(3, 11) * 1e6
    dloss, count = sums.new_tensor(3.0).half(), sums.new_tensor(700.0)
    out = finish(sums, torch.empty_like(sums).half(), 0.5, dloss, count, block=16)
    assert_close(out, sums.double() * 1.5 / 700, ulps=0.51)


def test_what_the_kernels_do_not_accept_is_refused():
    x, target = randn(4, 4), randn(4, dtype=torch.int64)
    with pytest.raises(ValueError, match="needs a target, a maximum and a sum"):
        gradient_in_place(x, target, randn(3, 2), (0, 4))
    with pytest.raises(ValueError, match="must be contiguous"):
        gradient_in_place(x.T, target, randn(4, 2), (0, 4))
    with pytest.raises(ValueError, match="a, b and sums must match"):
        accumulate(x, randn(3, 4), x)
    with pytest.raises(ValueError, match="sums must be contiguous float32"):
        accumulate(x, x, x.half())
    with pytest.raises(ValueError, match="sums must be contiguous float32"):
        accumulate_by_engine(x.half(), x.half(), x.T)
    with pytest.raises(ValueError, match="of one shape"):
        finish(x, randn(3))
