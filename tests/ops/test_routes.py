"""On a Hopper card `ops` has several kernels for one job. All give the same answers."""

import itertools
import sys
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F

from snippets import ops
from snippets.compiling.compiler import compile_launches
from snippets.kernels.awkward.planning import plan
from snippets.kernels.device import sm_count
from snippets.ops import _attention_routes, _gluon, _matmul_routes, keeping
from tests.attention_support import by_group, check_attention, check_gradients
from tests.matmul_support import check_linear, exact_product, small_integers
from tests.support import meta, randn

REPEATS = 20
ACTIVATIONS = {
    None: lambda x: x,
    "gelu": F.gelu,
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "silu": F.silu,
}
# Batches, heads, heads of keys, queries and keys.
SHAPES = [(2, 4, 2, 333, 333), (1, 3, 1, 200, 777), (2, 16, 4, 1100, 1030)]


def on_hopper(test):
    return pytest.mark.gpu(pytest.mark.hopper(test))


@pytest.fixture
def gluon_passes(monkeypatch):
    """Gluon gets every size that it accepts. This lists the passes that reach it."""
    passes, attempt = [], _gluon.attempt

    def noted(launch, *args):
        passes.append(launch.__name__)
        return attempt(launch, *args)

    monkeypatch.setattr(_gluon, "attempt", noted)
    monkeypatch.setattr(_gluon, "trouble", None)
    monkeypatch.setattr(_attention_routes, "LEAST_WORK", 0)
    for name in ("GLUON_FORWARD", "GLUON_BACKWARD"):
        monkeypatch.setattr(
            _attention_routes,
            name,
            dict.fromkeys(itertools.product((64, 128), (False, True)), 1),
        )
    keeping._kept.cache_clear()
    yield passes
    keeping._kept.cache_clear()


def both_passes(q, k, v, d_out, causal):
    leaves = [x.detach().requires_grad_() for x in (q, k, v)]
    out = ops.attention(*leaves, causal, enable_gqa=True)
    return [out.detach(), *torch.autograd.grad(out, leaves, d_out)]


def checked_passes(shape, size, causal, d_out_of=lambda x: x):
    """The heads lie inside the tokens, as a projection leaves them."""
    batches, heads, kv_heads, n_queries, n_keys = shape
    q, d_out = randn(2, batches, n_queries, heads, size, dtype=torch.bfloat16)
    k, v = randn(batches, n_keys, 2, kv_heads, size, dtype=q.dtype).unbind(2)
    q, k, v, d_out = (x.transpose(1, 2) for x in (q, k, v, d_out_of(d_out)))
    out, *gradients = results = both_passes(q, k, v, d_out, causal)
    check_attention(by_group(out, k)[0], *by_group(q, k, v), causal=causal)
    check_gradients(
        by_group(*gradients), *by_group(q, k, v), by_group(d_out, k)[0], causal
    )
    return results, (q, k, v, d_out, causal)


@on_hopper
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("size", [64, 128])
def test_attention_in_gluon_is_right_every_time(size, causal, gluon_passes):
    for shape in SHAPES:
        first, arguments = checked_passes(shape, size, causal)
        for _ in range(REPEATS):  # a race would show as a result that changes
            assert all(map(torch.equal, both_passes(*arguments), first))
    assert set(gluon_passes) == {"_forward_in_gluon", "_backward_in_gluon"}
    assert _gluon.trouble is None


@on_hopper
def test_a_pass_in_gluon_and_one_in_triton_work_together(gluon_passes):
    checked_passes(SHAPES[0], 128, True, lambda x: x[:1, :1, :1, :1].expand(x.shape))
    assert set(gluon_passes) == {"_forward_in_gluon"}


@on_hopper
def test_the_routes_agree_on_what_is_not_finite(gluon_passes):
    q, k, v, d_out = randn(4, 1, 4, 300, 128, dtype=torch.bfloat16)
    q[0, 0, 5, 3] = k[0, 1, 7, 0] = torch.nan
    v[0, 2, 9, 1] = torch.inf
    in_gluon = both_passes(q, k, v, d_out, False)
    _gluon.trouble = "switched off"
    keeping._kept.cache_clear()
    for ours, theirs in zip(in_gluon, both_passes(q, k, v, d_out, False), strict=True):
        assert torch.equal(ours.isfinite(), theirs.isfinite())


def test_attention_goes_on_in_triton_if_gluon_has_moved(gluon_passes, monkeypatch):
    monkeypatch.setattr(_gluon, "runtime", SimpleNamespace(INTERPRETED=False))
    monkeypatch.setattr(_gluon, "current_target", lambda: SimpleNamespace(arch=90))
    for name in [name for name in sys.modules if ".kernels.gluon_attention" in name]:
        monkeypatch.delitem(sys.modules, name)
    moved = "triton.experimental.gluon.language.nvidia.hopper"
    monkeypatch.setitem(sys.modules, moved, None)
    with pytest.warns(UserWarning, match="cannot build the Gluon kernels") as warned:
        checked_passes((1, 2, 1, 40, 50), 64, True)
    assert len(warned) == 1
    assert "ModuleNotFoundError" in _attention_routes.gluon_trouble()


def test_gluon_gives_no_trouble_on_a_supported_triton():
    assert _attention_routes.gluon_trouble() is None
    assert _matmul_routes.gluon_trouble() is None


def test_only_long_aligned_16_bit_attention_suits_gluon():
    def suits(x, scale=0.1):
        lengths = _attention_routes.GLUON_FORWARD
        return _attention_routes.suits_gluon(lengths, True, scale, x, x, x, x)

    x = meta(4, 16, 4099, 128)
    assert suits(x)
    assert not any(suits(x, scale) for scale in (0.0, -1.0, torch.inf, torch.nan))
    for other in (x.float(), x[..., :96], x[..., 1:65], x[:, :, :100], x[:1, :1]):
        assert not suits(other)


@on_hopper
def test_every_schedule_of_matmul_is_exact_every_time(gluon_passes):
    schedules = set()
    for M, N, K in [
        (1530, 1528, 1544), (2560, 2560, 2568), (760, 776, 16392), (3330, 3328, 3336),
        (1023, 1025, 1027), (4096, 4096, 520), (4400, 4352, 8192),
    ]:  # fmt: skip
        a = small_integers(M, K, dtype=torch.float16)
        b = small_integers(N, K, dtype=a.dtype).T
        schedules.add(plan(M, N, K, sm_count(a.device)).schedule)
        expected = exact_product(a, b)
        for pair in [(a, b), (a.T.contiguous().T, b.contiguous())] * REPEATS:
            assert torch.equal(ops.matmul(*pair), expected)
    assert len(schedules) >= 3
    assert set(gluon_passes) == {"_in_strips", "_in_turns"}
    assert _gluon.trouble is None


@on_hopper
@pytest.mark.parametrize(
    ("sizes", "activation", "route"),
    [
        ((1530, 1528, 1544), None, "_in_strips"),
        *(((4090, 2040, 200), name, "_in_turns") for name in ACTIVATIONS),
    ],
)
def test_linear_in_gluon_is_right_every_time(sizes, activation, route, gluon_passes):
    M, N, K = sizes
    x = randn(M, K + 8, dtype=torch.bfloat16)[:, 8:]
    weight, bias = randn(N, K, dtype=x.dtype) / 16, randn(N, dtype=x.dtype)
    grad = randn(M, N, dtype=x.dtype)

    def results():
        leaves = [t.detach().requires_grad_() for t in (x, weight, bias)]
        out = ops.linear(*leaves, activation)
        return [out.detach(), *torch.autograd.grad(out, leaves, grad)]

    first = results()
    assert gluon_passes[0] == route and _gluon.trouble is None
    check_linear(first, x, weight, bias, grad, ACTIVATIONS[activation])
    for _ in range(REPEATS):
        assert all(map(torch.equal, results(), first))


@pytest.mark.parametrize(
    ("sizes", "activated", "route"),
    [
        ((1536, 1536, 1536), False, 144),
        ((3072, 3072, 3072), False, 192),
        ((3072, 3072, 3072), True, None),  # strips have no activation
        ((3072, 768, 16384), False, 160),
        ((16384, 2304, 768), False, "turns"),
        ((16384, 4096, 1024), False, None),
        ((16384, 4096, 1024), True, "turns"),
        ((16384, 4096, 2048), True, None),
        ((1024, 1024, 768), False, None),  # a program would have one tile
        ((4096, 4096, 4096), False, None),
    ],
)
def test_which_products_go_to_gluon(sizes, activated, route):
    assert _matmul_routes.choose(*sizes, 132, activated, True) == route


def test_products_that_span_2_to_the_31_elements_go_to_kernels_that_take_them():
    code = """
import torch
from snippets.ops import _linear_loss_chunks, _matmul
from tests.support import meta
spread = meta(1536, 2**21)[:, :1536]
_matmul.launch(meta(65600, 64), meta(64, 32776))
_matmul.launch(spread, meta(1536, 1536))
_linear_loss_chunks._accumulate(spread, spread, meta(1536, 1536).float(), True)
"""
    names = {one.name for one in compile_launches(code)}
    assert names == {"fused_kernel", "accumulate_kernel"}


def test_matmul_goes_on_in_triton_if_gluon_has_moved():
    code = """
import sys, triton.experimental.gluon, warnings
from snippets.ops import _matmul
from tests.support import meta
sys.modules["triton.experimental.gluon.language.nvidia.hopper"] = None
warnings.simplefilter("ignore")
_matmul.launch(meta(4096, 64), meta(64, 4096))
"""
    assert [one.name for one in compile_launches(code)] == ["fused_kernel"]
