"""The two operators that only GPT-2 uses."""

import pytest
import torch

from snippets import ops
from snippets.gpt2.add_norm import add_norm
from snippets.gpt2.packed_attention import packed_attention, split
from tests.norm_support import assert_norm
from tests.ops.test_contract import OperatorCalls
from tests.support import DEVICE, FLOATS, LAYOUTS, assert_close, randn

pytestmark = pytest.mark.usefixtures("poisoned_memory", "checked_bounds")


def layer_norm(width, dtype=torch.float32):
    norm = torch.nn.LayerNorm(width, device=DEVICE, dtype=dtype)
    for parameter in norm.parameters():
        parameter.data.normal_()
    return norm


def check_add_norm(x, update, norm, layout=lambda x: x, used=(0, 1)):
    leaves = [part.detach().requires_grad_() for part in (x, update)]
    total, out = results = add_norm(*leaves, norm)
    assert torch.equal(total, x + update)
    incoming = {i: layout(randn(*x.shape, dtype=out.dtype)) for i in used}
    dx, d_update, dw, db = torch.autograd.grad(
        [results[i] for i in used], [*leaves, *norm.parameters()],
        list(incoming.values()), materialize_grads=True,
    )  # fmt: skip
    assert_norm(
        [out, dx, dw, db], total, *norm.parameters(), incoming.get(1),
        centre=True, bypass=incoming.get(0, 0),
    )  # fmt: skip
    assert_close(d_update, dx.to(update.dtype).double().sum_to_size(update.shape))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(3, 7, 768), (2, 5, 33), (1, 6, 4096)])
def test_add_norm(shape, dtype):
    x, update = randn(2, *shape, dtype=dtype)
    check_add_norm(x + 2, update, layer_norm(shape[-1], dtype))


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_add_norm_with_any_strides(layout):
    check_add_norm(layout(randn(2, 5, 24)), randn(2, 5, 24), layer_norm(24), layout)


def test_add_norm_broadcasts_and_promotes():
    check_add_norm(randn(3, 5, 24), randn(5, 24, dtype=torch.float16), layer_norm(24))


@pytest.mark.parametrize("used", [(0,), (1,)])
def test_add_norm_with_one_result_unused(used):
    check_add_norm(*randn(2, 2, 5, 24), layer_norm(24), used=used)


@pytest.mark.gpu
def test_add_norm_at_the_size_of_a_training_step():
    x, update = randn(2, 16, 1024, 768, dtype=FLOATS[-1])
    check_add_norm(x, update, layer_norm(768, FLOATS[-1]))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("layout", ["contiguous", "padded"])
def test_packing_changes_no_bit(dtype, layout):
    qkv = LAYOUTS[layout](randn(2, 70, 3, 2, 16, dtype=dtype)).requires_grad_()
    d_out = randn(2, 2, 70, 16, dtype=dtype)
    packed, apart = packed_attention(qkv), ops.attention(*split(qkv), is_causal=True)
    assert torch.equal(packed, apart)
    gradients = [torch.autograd.grad(out, qkv, d_out)[0] for out in (packed, apart)]
    assert torch.equal(*gradients)


@pytest.mark.parametrize(
    "call",
    [packed_attention, lambda x: add_norm(x, x, layer_norm(16))[1]],
    ids=["packed_attention", "add_norm"],
)
def test_opcheck_passes_and_a_second_derivative_raises(call):
    x = randn(1, 5, 3, 2, 16).requires_grad_()
    with OperatorCalls() as calls:
        (grad,) = torch.autograd.grad(call(x).square().sum(), x, create_graph=True)
    assert len(calls.seen) == 2
    for (operator, args), learns in zip(calls.seen, (True, False), strict=True):
        args = [
            a.detach().requires_grad_(learns) if torch.is_tensor(a) else a for a in args
        ]
        assert set(torch.library.opcheck(operator, args).values()) == {"SUCCESS"}
    with pytest.raises(NotImplementedError, match="no second derivative"):
        grad.sum().backward()


def test_bad_shapes_are_refused():
    with pytest.raises(ValueError, match="at most 4096 columns"):
        add_norm(randn(1, 4097), randn(1, 4097), layer_norm(4097))
    with pytest.raises(ValueError, match="one value a column"):
        add_norm(randn(1, 8), randn(1, 8), layer_norm(9))
    with pytest.raises(
        ValueError, match=r"qkv must have shape .* not \[1, 4, 2, 1, 8\]"
    ):
        packed_attention(randn(1, 4, 2, 1, 8))
