import threading

import pytest
import torch

from snippets import ops
from snippets.ops import _cards
from tests.matmul_support import (
    HALVES,
    check_product,
    exact_product,
    matmul_precision,
    small_integers,
)
from tests.support import DEVICE, FLOATS, LAYOUTS, far_apart, needs_memory, randn


def check_both_passes(a, b, grad=None):
    a, b = a.detach().requires_grad_(), b.detach().requires_grad_()
    copies = a.clone(), b.clone()
    out = ops.matmul(a, b)
    check_product(out, a, b)
    assert out.is_contiguous()
    grad = randn(*out.shape, dtype=out.dtype) if grad is None else grad
    da, db = torch.autograd.grad(out, (a, b), grad)
    check_product(da, grad, b.mT)
    check_product(db, a.mT, grad)
    assert torch.equal(a, copies[0]) and torch.equal(b, copies[1])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("sizes", [(1, 1, 1), (5, 7, 15), (264, 72, 520)])
def test_matrices(sizes, dtype):
    M, N, K = sizes
    check_both_passes(randn(M, K, dtype=dtype), randn(K, N, dtype=dtype))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_strides_mixed(layout):
    tensors = [randn(*s, dtype=torch.float16) for s in [(40, 24), (24, 56), (40, 56)]]
    for i in range(3):
        check_both_passes(*tensors[:i], LAYOUTS[layout](tensors[i]), *tensors[i + 1 :])


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((8,), (8,)),
        ((8,), (3, 8, 16)),
        ((3, 5, 8), (8,)),
        ((2, 3, 5, 8), (8, 16)),
        ((5, 8), (3, 8, 16)),
        ((2, 3, 24, 8), (2, 3, 8, 16)),
        ((2, 1, 5, 8), (3, 8, 16)),
        ((0, 8), (8, 16)),
        ((5, 0), (0, 16)),
        ((5, 8), (8, 0)),
        ((0, 5, 8), (1, 8, 16)),
        ((2, 5, 0), (0, 3)),
    ],
)
def test_shapes_are_those_of_pytorch(left, right):
    a, b = (small_integers(*shape).requires_grad_() for shape in (left, right))
    out, expected = ops.matmul(a, b), exact_product(a, b)
    grad = small_integers(*out.shape)
    results = [[y, *torch.autograd.grad(y, (a, b), grad)] for y in (out, expected)]
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_heads_inside_tokens_and_a_gradient_of_stride_zero():
    a, b = randn(2, 2, 9, 3, 16, dtype=torch.float16).transpose(2, 3)
    check_both_passes(a, b.mT, a.new_ones(()).expand(2, 3, 9, 9))


def test_a_result_of_13_columns_from_aligned_views():
    """Stored through a descriptor, its rows would spill into each other."""
    a, b = small_integers(9, 32)[:, :13], small_integers(13, 32)[:, :13]
    assert torch.equal(ops.matmul(a, b), exact_product(a, b))


def test_bfloat16_ones():
    ones = torch.ones(16, 16, device=DEVICE, dtype=FLOATS[-1])
    assert (ops.matmul(ones, ones) == 16).all()


@pytest.mark.parametrize("dtype", FLOATS[:2])
def test_nan_and_infinity_stay_in_their_rows_and_columns(dtype):
    a, b = randn(9, 24, dtype=dtype), randn(24, 16, dtype=dtype)
    a[1, 23], a[8, 0], b[23, 15] = torch.nan, torch.inf, -torch.inf
    check_product(ops.matmul(a, b), a, b)


def test_a_second_derivative():
    a, b = randn(3, 3).requires_grad_(), randn(3, 3).requires_grad_()

    def second(matmul):
        (da,) = torch.autograd.grad(matmul(a, b).square().sum(), a, create_graph=True)
        return torch.autograd.grad(da.square().sum(), (a, b))

    torch.testing.assert_close(
        second(ops.matmul), second(torch.matmul), rtol=1e-4, atol=1e-4
    )


@pytest.mark.parametrize("dtype", FLOATS[:2])
@pytest.mark.parametrize("dim", [0, 1, 2])
def test_offsets_past_2_to_the_31(dim, dtype):
    a, b = (small_integers(*s, dtype=dtype) for s in [(3, 5, 8), (3, 8, 16)])
    assert torch.equal(ops.matmul(far_apart(a, dim), b), exact_product(a, b))
    assert torch.equal(ops.matmul(a, far_apart(b, dim)), exact_product(a, b))


@pytest.mark.parametrize("rows", [16, 600])
def test_float32_follows_pytorchs_setting(rows):
    a, eye = torch.full((rows, 16), 1 + 2**-12, device=DEVICE), torch.eye(16).to(DEVICE)
    b = small_integers(16, 16, dtype=torch.float32)
    for right in (eye, eye.T):
        assert torch.equal(ops.matmul(a, right), a)
    has_tf32 = _cards.family() in ("hopper", "a100", "consumer")
    with matmul_precision("high"):
        assert torch.equal(ops.matmul(a, eye), a.floor() if has_tf32 else a)
        assert torch.equal(ops.matmul(a.floor(), b), exact_product(a.floor(), b))


def test_autocast():
    a, b = randn(9, 16), randn(16, 8)
    with torch.autocast(DEVICE, dtype=torch.float16):
        out = ops.matmul(a, b.half())
    check_product(out, a.half(), b.half())


@pytest.mark.parametrize(
    ("left", "right", "words"),
    [
        ((3, 4), (5, 6), "as long as the columns of b"),
        ((), (3,), "a has shape"),
        ((3,), (4,), "a has shape"),
        ((2, 3, 4), (5, 4, 3), r"b has batch shape \[5\]"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(left, right, words):
    with pytest.raises(ValueError, match=words):
        ops.matmul(randn(*left), randn(*right))


def test_mixed_dtypes_are_refused():
    with pytest.raises(TypeError, match=r"b has dtype torch\.float16"):
        ops.matmul(randn(3, 3), randn(3, 3).half())


def test_it_is_a_well_formed_operator():
    a, b = (randn(*s).requires_grad_() for s in [(2, 5, 8), (2, 8, 3)])
    assert set(
        torch.library.opcheck(torch.ops.triton_measured.matmul, (a, b)).values()
    ) == {"SUCCESS"}


@pytest.mark.gpu
@pytest.mark.parametrize(
    "sizes",
    [(4000, 3000, 1032), (1100, 1200, 520), (800, 768, 4096), (2047, 2049, 301)],
)
def test_each_tile_at_a_real_size(sizes):
    M, N, K = sizes
    check_both_passes(randn(M, K, dtype=HALVES[-1]), randn(K, N, dtype=HALVES[-1]))


@pytest.mark.gpu
@pytest.mark.parametrize("sides", [(3072, 768), (760, 776), (5, 8)])
def test_a_long_sum_is_shared_among_programs(sides):
    a, b = (small_integers(20008, side) for side in sides)
    a = a.T if sides[0] % 8 == 0 else a.T.contiguous()
    assert torch.equal(ops.matmul(a, b), exact_product(a, b))


@pytest.mark.gpu
def test_float32_and_many_batches_at_a_real_size():
    check_both_passes(randn(1500, 1024), randn(1024, 1600))
    for size in (8, 3):
        a, b = small_integers(2, 65537, size, size)
        assert torch.equal(ops.matmul(a, b), exact_product(a, b))


@pytest.mark.gpu
@pytest.mark.parametrize("N", [32776, 32777])
def test_a_result_past_2_to_the_31_elements(N):
    needs_memory(6)
    a, b = small_integers(65600, 16), small_integers(16, N)
    out = ops.matmul(a, b)
    assert torch.equal(out[-200:], exact_product(a[-200:], b))
    assert torch.equal(out[:, -8:], exact_product(a, b[:, -8:]))


@pytest.mark.gpu
@pytest.mark.parametrize("M, N, K", [(4096, 4096, 64), (1536, 1536, 1536)])
def test_an_operand_that_spans_2_to_the_31_elements(M, N, K):
    """These shapes would go to the two Gluon kernels, whose launchers refuse it."""
    needs_memory(6)
    a, b = small_integers(M, K), small_integers(K, N)
    spread = a.new_empty(M, 2**31 // M // 64 * 64 + 64)[:, :K].copy_(a)
    assert torch.equal(ops.matmul(spread, b), exact_product(a, b))


@pytest.mark.gpu
def test_it_can_be_the_first_thing_that_a_thread_does():
    a, results = small_integers(64, 64), []
    expected = ops.matmul(a, a).clone()
    thread = threading.Thread(target=lambda: results.append(ops.matmul(a, a)))
    thread.start()
    thread.join()
    assert torch.equal(results[0], expected)
