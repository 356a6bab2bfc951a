"""What is kept between calls gives what the call as written gives, and stays small."""

import contextlib
import gc
import itertools
import math
import operator
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import torch
import triton
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode
from torch.profiler import ProfilerActivity, profile
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

from snippets import ops, torch_hooks, triton_hooks
from snippets.ops import checks, keeping, recording
from tests.forked import run_forked
from tests.matmul_support import matmul_precision
from tests.ops.calls import CALLS, NO_GRADIENT, both_passes, each_operation
from tests.support import DEVICE, FLOATS, LAYOUTS, ROOT, randn

# As written, recorded, and replayed.
TURNS = 3


@pytest.fixture(autouse=True)
def guarded(checked_bounds):
    """With no poison, since the deterministic mode has an allocator of its own."""


@pytest.fixture(autouse=True)
def replayed(monkeypatch):
    """Nothing is kept yet, and calls on the interpreter are kept too."""
    if DEVICE == "cpu":
        monkeypatch.setattr(keeping, "on_card", operator.attrgetter("is_cpu"))
    keeping._kept.cache_clear()
    yield
    keeping._kept.cache_clear()


def as_written(function, *args):
    with mock.patch.object(keeping, "on_card", lambda x: False):
        return function(*args)


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_stride=True)


def warmed(call, *args):
    for _ in range(TURNS):
        call(*args)


def copy_of(x):
    """`fill` writes to its argument."""
    end = x.untyped_storage().nbytes() // x.element_size()
    memory = x.as_strided([end], [1], 0).clone()
    return memory.as_strided(x.shape, x.stride(), x.storage_offset())


@each_operation
def test_a_replay_does_none_of_the_work_in_python_again(call, monkeypatch):
    warmed(call, randn(16, 32))
    x = randn(16, 32)
    expected = as_written(call, x.clone())
    monkeypatch.setattr(checks, "tensor", None)
    monkeypatch.setattr(torch_hooks, "below_views", None)  # which every launcher is in
    assert_same(call(x), expected)


@pytest.mark.parametrize(
    "name", sorted(CALLS.keys() - {"attention", "dropout"} - NO_GRADIENT)
)
def test_nor_does_one_with_a_gradient(name, monkeypatch):
    warmed(both_passes, CALLS[name], randn(16, 32))
    x = randn(16, 32)
    expected = as_written(both_passes, CALLS[name], x)
    monkeypatch.setattr(checks, "tensor", None)
    monkeypatch.setattr(torch_hooks, "below_views", None)
    assert_same(both_passes(CALLS[name], x), expected)


def test_which_arguments_learn_is_part_of_the_signature():
    def gradients(learns):
        args = [
            t.clone().requires_grad_(wants)
            for t, wants in zip(layer, learns, strict=True)
        ]
        leaves = [t for t in args if t.requires_grad]
        out = ops.linear(args[0], bias=args[2], weight=args[1], activation="gelu")
        return torch.autograd.grad(out, leaves, out.detach())

    choices = list(itertools.product([False, True], repeat=3))[1:]
    for learns in choices * TURNS:
        layer = [randn(2, 3, 8), randn(8, 8), randn(8)]
        assert_same(gradients(learns), as_written(gradients, learns))


def test_one_tensor_given_twice_may_be_two_later():
    x, y = randn(8, 8).requires_grad_(), randn(8, 8).requires_grad_()
    for _ in range(TURNS):
        (dx,) = torch.autograd.grad(ops.add(x, x).sum(), x)
        assert (dx == 2).all()
    assert torch.equal(ops.add(x, y), x + y)


def test_saved_tensors_may_come_back_in_another_layout():
    def gradient(x):
        return both_passes(CALLS["matmul"], x)

    x = randn(16, 32).half()
    warmed(gradient, x)
    for lay_out in [*LAYOUTS.values()] * TURNS:
        with torch.autograd.graph.saved_tensors_hooks(torch.Tensor.detach, lay_out):
            assert_same(gradient(x), as_written(gradient, x))


def test_checkpointing_at_any_turn():
    def gradient(call, x):
        return both_passes(lambda x: checkpoint(call, x, use_reentrant=False), x)

    for _, name in itertools.product(range(TURNS), ["layer_norm", "linear"]):
        x = randn(8, 8)
        assert_same(gradient(CALLS[name], x), as_written(both_passes, CALLS[name], x))


def test_a_second_derivative_is_still_right_or_refused():
    def second(call, x):
        x = x.detach().requires_grad_()
        (first,) = torch.autograd.grad(call(x).square().sum(), x, create_graph=True)
        return torch.autograd.grad(first.square().sum(), x)

    x = randn(8, 8)
    for name in ["matmul", "sum", "gelu", "linear"]:
        warmed(both_passes, CALLS[name], x)
    for _ in range(TURNS):
        for call in (CALLS["matmul"], CALLS["sum"]):
            assert_same(second(call, x), as_written(second, call, x))
        for call in (CALLS["gelu"], CALLS["linear"]):
            with pytest.raises(NotImplementedError, match="no second derivative"):
                second(call, x)


@each_operation
def test_calls_that_look_alike_and_are_not(call):
    dtypes = FLOATS if DEVICE == "cuda" else FLOATS[:2]
    for _, dtype, lay_out in itertools.product(range(TURNS), dtypes, LAYOUTS.values()):
        x = lay_out(randn(16, 32, dtype=dtype))
        assert_same(call(copy_of(x)), as_written(call, x))


@pytest.mark.parametrize("name", sorted(CALLS.keys() - NO_GRADIENT | {"fill"}))
def test_both_passes_with_any_incoming_gradient(name):
    call = CALLS[name]

    def through_a_sum(x):
        leaf = x.detach().requires_grad_()
        return torch.autograd.grad(call(leaf * 1).sum(), leaf)

    for _, dtype in itertools.product(range(TURNS), (FLOATS[0], FLOATS[-1])):
        x = randn(16, 32, dtype=dtype)
        assert_same(both_passes(call, x), as_written(both_passes, call, x))
        assert_same(through_a_sum(x), as_written(through_a_sum, x))


def test_arguments_that_shared_memory_need_not_share_it_later():
    whole, others = randn(3, 16, 32).half(), [randn(16, 32).half() for _ in range(3)]
    warmed(ops.add, whole[0], whole[0])
    assert torch.equal(ops.add(*others[:2]), others[0] + others[1])
    warmed(ops.attention, *whole)
    assert_same(ops.attention(*others), as_written(ops.attention, *others))


def test_no_two_calls_share_a_result():
    results = [ops.relu(torch.full([8], float(n), device=DEVICE)) for n in range(6)]
    assert [x[0].item() for x in results] == list(range(6))


def test_plain_arguments_that_python_takes_for_equal():
    x = randn(4, 6)
    warmed(ops.fill, x, 0.0)
    assert math.copysign(1, ops.fill(x, -0.0)[0, 0].item()) == -1
    warmed(ops.sum, x, 1)
    warmed(ops.sum, x, [1])
    for dim in (True, 1.0, [True]):
        with pytest.raises(TypeError, match="dim must be an int"):
            ops.sum(x, dim)


def test_arguments_by_name_in_any_order():
    x, a, b = randn(4, 6), randn(6), randn(6)
    for _ in range(TURNS):
        expected = as_written(ops.layer_norm, x, 6, a, b)
        assert_same(ops.layer_norm(x, 6, weight=a, bias=b), expected)
        assert_same(ops.layer_norm(x, 6, bias=b, weight=a), expected)
        shifted = as_written(ops.layer_norm, x, 6, None, a)
        assert_same(ops.layer_norm(x=x, normalized_shape=6, bias=a), shifted)


def test_a_refusal_is_repeated():
    for _ in range(TURNS):
        with pytest.raises(ValueError, match="do not broadcast"):
            ops.add(randn(3), randn(4))


def test_tensors_whose_memory_does_not_hold_their_values():
    z = torch.complex(randn(8), randn(8))
    warmed(ops.relu, z.imag)
    assert torch.equal(ops.relu(z.conj().imag), (-z.imag).relu())
    for _ in range(TURNS):  # the gradient of sgn is zeros, with no memory at all
        x = randn(8).requires_grad_()
        ops.silu(x).mul(2).sum().backward()
        assert not torch.autograd.grad(ops.silu(x).sgn().sum(), x)[0].any()


SETTINGS = [
    contextlib.nullcontext,
    torch.inference_mode,
    lambda: torch.autocast(DEVICE, torch.float16),
    lambda: torch.autocast(DEVICE, FLOATS[-1]),
    lambda: matmul_precision("high"),
    lambda: torch.device(DEVICE),
]


@pytest.mark.parametrize("name", ["attention", "cross_entropy", "linear", "matmul"])
def test_the_same_call_under_other_settings(name):
    for _, setting in itertools.product(range(TURNS), SETTINGS):
        x = randn(32, 32)
        with setting():
            assert_same(CALLS[name](x), as_written(CALLS[name], x))


def test_a_default_device_does_not_stop_replays(monkeypatch):
    x = randn(8)
    warmed(ops.relu, x)
    monkeypatch.setattr(checks, "tensor", None)
    with torch.device(DEVICE):
        assert torch.equal(ops.relu(x), x.relu())


def test_a_gradient_is_recorded_exactly_when_it_is_wanted():
    weight = torch.nn.Parameter(randn(8))
    with torch.no_grad():
        warmed(ops.silu, weight)
        assert not ops.silu(weight).requires_grad
    assert ops.silu(weight).requires_grad
    with pytest.raises(NotImplementedError, match="no forward-mode"):
        torch.func.jvp(ops.silu, (weight.detach(),), (weight.detach(),))


def test_weights_and_gradients_around_inference_mode():
    x, weight = randn(2, 8), randn(4, 8).requires_grad_()
    with torch.inference_mode():
        loaded_there = torch.nn.Parameter(randn(8))
    for _ in range(TURNS):
        assert torch.equal(ops.add(x, loaded_there), x + loaded_there)
        assert ops.linear(x, weight).requires_grad
    with torch.inference_mode(), torch.enable_grad():
        assert not any(ops.linear(x * 1, weight).requires_grad for _ in range(TURNS))


def test_a_gradient_that_is_a_view_is_a_view_of_the_callers_tensor():
    for _ in range(TURNS):
        x, grad = randn(3, 5).requires_grad_(), randn(5)
        assert torch.autograd.grad(ops.sum(x, 0), x, grad)[0]._base is grad


def test_autograd_learns_of_every_fill():
    with torch.inference_mode():  # its tensors have no version to count
        warmed(ops.fill, randn(8), 1.0)
    for _, n in itertools.product(range(TURNS), (8, 9)):
        x, weight = randn(n), randn(n).requires_grad_()
        loss = (x * weight).sum()
        assert ops.fill(x, 1.0) is x
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def note(mode, function, types, args=(), kwargs=None):
    mode.seen.append(str(function))
    return function(*args, **(kwargs or {}))


class Dispatched(TorchDispatchMode):
    __torch_dispatch__ = note


class Called(TorchFunctionMode):
    __torch_function__ = note


@pytest.mark.parametrize("mode", [Dispatched, Called])
def test_a_mode_sees_a_call_that_has_been_kept(mode):
    x, watcher = randn(8), mode()
    warmed(ops.relu, x)
    watcher.seen = []
    with watcher:
        results = [ops.relu(x) for _ in range(TURNS)]
    assert watcher.seen.count("triton_measured.activation.default") == TURNS
    assert torch.equal(results[-1], x.relu())


def test_a_subclass_the_profiler_and_the_tracer_see_it_too():
    class Mine(torch.Tensor):
        pass

    x = randn(8)
    warmed(ops.relu, x)
    assert type(ops.relu(x.as_subclass(Mine))) is Mine
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        ops.relu(x)
    assert "triton_measured::activation" in [one.name for one in profiler.events()]
    graph = make_fx(lambda x: ops.relu(x))(x)
    assert torch.equal(graph(-x), (-x).relu())


def test_nothing_that_is_kept_holds_a_tensor():
    x = randn(16, 32).half()
    warmed(lambda: ops.matmul(x, x.T))
    storage = weakref.ref(x.untyped_storage())
    x = None
    if DEVICE == "cpu":  # the interpreter leaves cycles
        gc.collect()
    assert storage() is None


def test_what_reads_a_value_is_never_replayed():
    def scaled(x):
        return x * x[0].item()

    result, replay = recording.record(
        scaled, (torch.full([2], 3.0, device=DEVICE),), {}
    )
    assert (result.tolist(), replay) == ([9, 9], scaled)


def test_signatures_are_forgotten():
    x = randn(1)
    for n in range(keeping.MOST_SIGNATURES + 10):
        keeping.find(print, (x, n), {})
    assert keeping._kept.cache_info().currsize == keeping.MOST_SIGNATURES


@pytest.mark.gpu
def test_ten_thousand_shapes():
    memory, wrong = randn(2**14), torch.zeros((), dtype=torch.bool, device=DEVICE)
    before = torch.cuda.memory_allocated()
    for rows, cols in itertools.product(range(1, 101), repeat=2):
        x = memory[: rows * cols].view(rows, cols)
        warmed(ops.add, x, x)
        wrong |= (ops.add(x, x) != x + x).any()
    assert not wrong
    assert torch.cuda.memory_allocated() <= before
    assert keeping._kept.cache_info().currsize == keeping.MOST_SIGNATURES


@pytest.mark.gpu
def test_more_addresses_than_there_is_room_for_descriptors():
    count = triton_hooks.launcher.MOST_DESCRIPTORS + 10
    many = torch.randint(-3, 4, (count, 16, 16), device=DEVICE).half()
    assert torch.equal(torch.stack([ops.matmul(x, x) for x in many]), many @ many)
    assert triton_hooks.launcher._once.cache_info().currsize < count


@pytest.mark.gpu
@each_operation
def test_a_replay_goes_to_the_current_stream(call):
    x, later = randn(64, 96).half(), randn(64, 96).half()
    warmed(call, x.clone())
    expected, stream = as_written(call, later.clone()), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**7)  # a launch on any other stream would get ahead
        actual = call(x.copy_(later))
    stream.synchronize()
    assert_same(actual, expected)


@pytest.mark.gpu
def test_threads_that_meet_the_same_signatures_together():
    inputs = [randn(16 * n, 32).half() for n in (1, 2, 3) for _ in range(8)]

    def everything(x):
        with torch.cuda.stream(torch.cuda.Stream()):
            results = [
                [call(x.clone()), *both_passes(call, x)] for call in CALLS.values()
            ]
            torch.cuda.current_stream().synchronize()
        return results

    torch.cuda.synchronize()
    expected = [as_written(everything, x) for x in inputs]
    with ThreadPoolExecutor(8) as pool:
        assert_same(list(pool.map(everything, inputs * 2)), expected * 2)


@pytest.mark.gpu
def test_a_replay_switches_to_the_card_of_its_tensors(monkeypatch):
    answers = [0, 1]  # another card is current, until the switch
    monkeypatch.setattr(torch_hooks, "current_device", lambda: answers.pop)
    x = randn(8)
    warmed(ops.relu, x)
    assert not answers


@pytest.mark.gpu
def test_a_hook_of_tritons_sees_every_launch():
    x, seen = randn(8), []
    warmed(ops.relu, x)
    triton.knobs.runtime.launch_enter_hook.add(seen.append)
    try:
        warmed(ops.relu, x)
    finally:
        triton.knobs.runtime.launch_enter_hook.remove(seen.append)
    assert len(seen) == TURNS


@pytest.mark.interpreter
def test_the_launcher_in_c_gets_what_triton_would_give_it():
    child = run_forked("-m", "tests.ops.launcher_process", cwd=ROOT)
    assert child.returncode == 0, child.stderr
    assert "_add_strided_kernel_" in child.stdout
    assert child.stdout.count("_encode_") == 3 + 4  # Triton's descriptors, and Gluon's
