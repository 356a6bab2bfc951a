import pytest
import torch

from snippets.compiling.compiler import compile_launches
from snippets.kernels.activations.functions import relu
from snippets.kernels.activations.gradients import relu_gradient
from snippets.kernels.matmul.any_strides import matmul_strided
from snippets.kernels.matmul.autotuned import autotuned_kernel, matmul_autotuned
from snippets.kernels.matmul.bias_gradient import gradient_and_sums
from snippets.kernels.matmul.describing import describable, describe
from snippets.kernels.matmul.descriptors import matmul_descriptors
from snippets.kernels.matmul.epilogues import lean_gelu_tanh
from snippets.kernels.matmul.fused import matmul_fused
from snippets.kernels.matmul.grouped import matmul_grouped
from snippets.kernels.matmul.one_element import matmul_one_element
from snippets.kernels.matmul.persistent import matmul_persistent
from snippets.kernels.matmul.shapes import MODEST, Tiles
from snippets.kernels.matmul.tiled import matmul_tiled
from tests.matmul_support import HALVES, check_product, exact_product, small_integers
from tests.support import LAYOUTS, meta, randn

BY_POINTER = [matmul_tiled, matmul_grouped, matmul_autotuned]
BY_DESCRIPTOR = [matmul_descriptors, matmul_persistent]


def launches():
    a = meta(4096, 4096)
    for matmul in (matmul_one_element, matmul_tiled, matmul_grouped, *BY_DESCRIPTOR):
        matmul(a, a)
    autotuned_kernel.fn[(1,)](
        a, a, a, *[4096] * 4, 1, 4096, 1, 4096, **MODEST.options()
    )
    batch = a[None]
    matmul_fused(batch, batch.mT, batch, a[0], lean_gelu_tanh, batch)
    matmul_strided(batch, batch.mT, batch, a[0], relu, batch)
    gradient_and_sums(a, a, relu_gradient)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("matmul", BY_POINTER + BY_DESCRIPTOR)
def test_ragged_tiles_on_every_side(matmul, dtype):
    a, b = randn(130, 72, dtype=dtype), randn(72, 200, dtype=dtype)
    check_product(matmul(a, b), a, b)


@pytest.mark.parametrize("layout", ["reversed", "padded"])
@pytest.mark.parametrize("matmul", [matmul_one_element, matmul_tiled, matmul_grouped])
def test_any_strides(matmul, layout):
    a, b = (LAYOUTS[layout](small_integers(*shape)) for shape in [(5, 71), (71, 7)])
    assert torch.equal(matmul(a, b), exact_product(a, b))


def test_one_element_loops_over_a_long_row():
    a, b = small_integers(2, 100), small_integers(100, 3)
    assert torch.equal(matmul_one_element(a, b, block=32), exact_product(a, b))


@pytest.mark.parametrize("matmul", [matmul_tiled, matmul_grouped, *BY_DESCRIPTOR])
def test_the_sum_is_kept_in_float32(matmul):
    a, b = small_integers(300, 48).fill_(1), small_integers(48, 24).fill_(1)
    b[0], b[32] = 2048, -2048  # in float16, 2048 + 1 is 2048
    assert (matmul(a, b, Tiles(16, 16, 16)) == 46).all()


@pytest.mark.parametrize("matmul", BY_POINTER + BY_DESCRIPTOR)
def test_what_a_step_cannot_take_is_refused(matmul):
    with pytest.raises(ValueError, match="cannot multiply"):
        matmul(small_integers(8, 8), small_integers(16, 8))
    with pytest.raises(ValueError, match="float16"):
        matmul(randn(8, 8), randn(8, 8))
    with pytest.raises(ValueError, match="2\\*\\*31"):
        matmul(meta(2**16, 8), meta(8, 2**15))


def test_the_rules_for_a_descriptor():
    x = small_integers(6, 32)
    assert describable(x) and describable(x[:, :13]) and describable(x[1:, 8:])
    broken = [x.T, x[:, 1:], x[:0], x[:1].expand(6, 32), small_integers(5, 15)]
    assert not any(map(describable, broken))
    with pytest.raises(ValueError, match=r"16-byte.*strides \[15, 1\]"):
        describe(broken[-1], [8, 8])


@pytest.mark.parametrize("flip_b", [False, True])
@pytest.mark.parametrize("flip_a", [False, True])
@pytest.mark.parametrize("matmul", [matmul_fused, matmul_strided])
def test_batches_transposes_and_the_epilogue(matmul, flip_a, flip_b):
    a, b = small_integers(3, 72, 40), small_integers(3, 40, 88)
    a = a.mT.contiguous().mT if flip_a else a
    b = b.mT.contiguous().mT if flip_b else b
    bias, (out, before) = small_integers(176)[::2], a.new_empty(2, 3, 72, 88)
    matmul(a, b, out, bias, relu, before)
    assert torch.equal(before, exact_product(a, b) + bias)
    assert torch.equal(out, before.relu())


@pytest.mark.parametrize("n_parts", [2, 3, 9])
def test_the_parts_of_a_split_k_add_up(n_parts):
    a, b = small_integers(1, 200, 72).mT, small_integers(1, 200, 24)
    parts = matmul_fused(a, b, a.new_empty(n_parts, 72, 24, dtype=torch.float32))
    assert torch.equal(parts.sum(0), (a.float() @ b.float())[0])
    assert not torch.equal(parts[0], parts.sum(0))


def test_one_read_gives_the_gradients_of_the_activation_and_the_bias():
    grad, kept = small_integers(140, 203).T, small_integers(203, 140)
    out, sums = gradient_and_sums(grad, kept, relu_gradient)
    assert torch.equal(out, grad * (kept > 0))
    assert len(sums) > 1 and torch.equal(sums.sum(0), out.float().sum(0))


def test_the_autotuner_runs_again_only_for_a_new_key():
    autotuned_kernel.cache.clear()
    rounds = []
    for M in (130, 200, 256, 257):
        matmul_autotuned(small_integers(M, 32), small_integers(32, 16))
        rounds.append(len(autotuned_kernel.cache))
    assert rounds == [1, 1, 1, 2]


@pytest.mark.interpreter
def test_what_makes_triton_compile_again():
    """The table in the lesson on fast matmul. The last column counts compiles."""
    launches = [
        ("matmul_tiled(x(64, 64), x(64, 64))", 1),
        ("matmul_tiled(x(4096, 128), x(128, 256))", 0),
        ("matmul_tiled(x(100, 64), x(64, 64))", 1),
        ("matmul_tiled(x(101, 64), x(64, 64))", 0),
        ("matmul_tiled(x(1, 64), x(64, 64))", 1),
        ("matmul_tiled(x(64, 64).T, x(64, 64))", 1),
        ("matmul_tiled(x(4097)[1:].view(64, 64), x(64, 64))", 1),
        ("matmul_tiled(x(64, 64).half(), x(64, 64).half())", 1),
        ("matmul_tiled(x(64, 64), x(64, 64), Tiles(k=64))", 1),
        ("matmul_tiled(x(64, 64), x(64, 64), Tiles(stages=2))", 1),
    ]
    code = """
import triton
from tests.kernels.test_matmul import Tiles, matmul_tiled, meta as x
compiles = []
triton.knobs.runtime.jit_cache_hook = lambda **_: compiles.append(1)
"""
    for launch, count in launches:
        code += f"compiles.clear(); {launch}; assert len(compiles) == {count}\n"
    assert len(compile_launches(code)) == sum(count for _, count in launches)


@pytest.mark.gpu
@pytest.mark.parametrize("matmul", [matmul_tiled, matmul_grouped, *BY_DESCRIPTOR])
def test_at_a_real_size(matmul):
    a, b = randn(4000, 1032, dtype=HALVES[-1]), randn(1032, 3000, dtype=HALVES[-1])
    check_product(matmul(a, b, Tiles(128, 128, 32, 8, 3)), a, b)
