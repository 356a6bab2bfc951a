import pytest
import torch

from snippets.kernels.own import draft, mended, trainable
from tests.support import DEVICE, meta


def launches():
    draft.unit_rows(meta(4096, 1024, dtype=torch.float16))
    mended.unit_rows(meta(4096, 1000, dtype=torch.float16))
    x = meta(4096, 1000, dtype=torch.float16).requires_grad_()
    trainable.mine(x).sum().backward()


def test_the_draft_passes_at_a_round_size():
    (x,) = draft.inputs(8, DEVICE)
    exact = draft.reference(x.double())
    torch.testing.assert_close(draft.mine(x).double(), exact, rtol=2e-3, atol=1e-4)


def test_the_mended_kernel_takes_odd_widths_strides_and_large_values():
    x = (300 * torch.randn(21, 5, device=DEVICE)).half().T
    exact = mended.reference(x.double())
    torch.testing.assert_close(mended.mine(x).double(), exact, rtol=1e-3, atol=1e-5)


def test_the_gradient_is_autograds():
    x = torch.randn(5, 21, device=DEVICE, requires_grad=True)
    wide, dy = x.detach().double().requires_grad_(), torch.randn(21, 5, device=DEVICE).T
    y, exact = trainable.mine(x), trainable.reference(wide)
    y.backward(dy)
    exact.backward(dy.double())
    torch.testing.assert_close(y, exact.float())
    torch.testing.assert_close(x.grad, wide.grad.float())


def test_a_row_that_fits_no_block_is_refused():
    with pytest.raises(ValueError, match="at most 16384"):
        mended.unit_rows(meta(1, 16385))
