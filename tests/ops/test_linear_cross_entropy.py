import random

import pytest
import torch
import torch.nn.functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from triton.runtime.jit import KernelInterface

from snippets import ops
from snippets.ops import _linear_cross_entropy as fused
from snippets.ops import _linear_loss_chunks as chunks
from tests.support import DEVICE, FLOATS, LAYOUTS, far_apart, meta, needs_memory, randn

# Tokens, width and classes. The first gets early gradients, and the second does not.
MANY_TOKENS, FEW_TOKENS = (17, 8, 24), (3, 8, 24)
both_routes = pytest.mark.parametrize("shape", [MANY_TOKENS, FEW_TOKENS], ids=str)


def launch_backward(x, weight, target, loss, kept):
    kept = [y if y.numel() else None for y in kept]
    fused.launch_backward(x, weight, True, True, loss, target, *kept, -100)


def both_launches(shape, dtype=torch.bfloat16, early=True):
    n_tokens, width, n_classes = shape
    x, weight = meta(n_tokens, width, dtype=dtype), meta(n_classes, width, dtype=dtype)
    target = meta(n_tokens, dtype=torch.int64)
    loss, *kept = fused.launch(x, weight, target, -100, "mean", early, early, dtype)
    launch_backward(x, weight, target, loss, kept)


def launches():
    both_launches((16384, 4096, 128256))
    both_launches((4096, 768, 50257), early=False)
    both_launches((8192, 1024, 32000), torch.float32)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, request):
    """Several chunks from a few dozen rows, but for the tests at real sizes."""
    if not request.node.get_closest_marker("gpu"):
        monkeypatch.setattr(chunks, "FEWEST_LOGITS", 1)
        monkeypatch.setattr(chunks, "GRAIN", 8)


def inputs(n_tokens, width, n_classes, dtype=torch.float32):
    """Eighths and integers, whose logits every dtype holds exactly if they are few."""
    x = torch.randint(-2, 3, (n_tokens, width), device=DEVICE).to(dtype)
    weight = torch.randint(-4, 5, (n_classes, width), device=DEVICE).to(dtype) / 8
    target = torch.randint(max(n_classes, 1), (n_tokens,), device=DEVICE)
    target[1::5] = -100
    return x, weight, target


def unfused(x, weight, target, **options):
    logits = F.linear(x, weight).view(target.numel(), len(weight))
    loss = F.cross_entropy(logits, target.flatten(), **options)
    return loss.view(target.shape) if loss.dim() else loss


def both_passes(function, x, weight, target, dloss, learn=(True, True), **options):
    pair = x.detach().requires_grad_(learn[0]), weight.detach().requires_grad_(learn[1])
    loss = function(*pair, target, **options)
    leaves = [y for y in pair if y.requires_grad]
    return [loss.detach(), *torch.autograd.grad(loss, leaves, dloss.to(loss.dtype))]


def assert_near(found, expected, dtype):
    """Row by row, so that one class or token that is wrong cannot hide in the rest."""
    allowed = max(2 * torch.finfo(dtype).eps, 1e-5)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, dtype)
        assert torch.equal(ours.isnan(), theirs.isnan())
        ours, theirs = (torch.atleast_2d(y.nan_to_num()) for y in (ours, theirs))
        error, size = (ours - theirs).norm(dim=-1), theirs.norm(dim=-1)
        assert (error <= allowed * (size + size.mean() / 8)).all()


def check(x, weight, target, dloss=None, function=ops.linear_cross_entropy, **options):
    if dloss is None:
        shape = target.shape if options.get("reduction") == "none" else ()
        dloss = (randn(*shape).abs() + 0.5).to(x.dtype)
    given = [x, weight, target, dloss]
    before = [y.clone() for y in given]
    exact = x.double(), weight.double(), target, dloss.double()
    found = both_passes(function, *given, **options)
    assert_near(found, both_passes(unfused, *exact, **options), x.dtype)
    torch.testing.assert_close(given, before, rtol=0, atol=0, equal_nan=True)


@both_routes
@pytest.mark.parametrize(
    ("dtype", "reduction"),
    [*((dtype, "mean") for dtype in FLOATS), (FLOATS[-1], "sum"), (FLOATS[1], "none")],
)
def test_the_loss_and_both_gradients(shape, reduction, dtype):
    check(*inputs(*shape, dtype), reduction=reduction)


@pytest.mark.parametrize("learn", [(True, False), (False, True)])
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_one_gradient_alone(learn, reduction):
    check(*inputs(9, 4, 9, torch.float16), learn=learn, reduction=reduction)


@pytest.mark.parametrize("seed", range(8))
def test_random_shapes_strides_and_dtypes(seed):
    pick = random.Random(seed)
    torch.manual_seed(seed)
    batch = pick.choice([(), (1,), (9,), (3, 2), (2, 1, 5)])
    n_tokens, width = torch.Size(batch).numel(), pick.choice([2, 5, 16])
    x, weight, target = inputs(
        n_tokens, width, pick.choice([7, 11]), pick.choice(FLOATS)
    )
    given = [x.view(*batch, width), weight, target.view(batch)]
    reduction = pick.choice(["mean", "sum", "none"])
    given.append((randn(*batch) if reduction == "none" else randn()).to(x.dtype))
    layouts = list(LAYOUTS.values())
    check(
        *(pick.choice(layouts)(y) if y.dim() else y for y in given), reduction=reduction
    )


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_offsets_past_int32(reduction):
    x, weight, target = inputs(6, 3, 5, torch.float16)
    check(far_apart(x), far_apart(weight, 1), target, reduction=reduction)


@pytest.mark.parametrize("shape", [(0, 4, 5), (2, 0, 5), (0, 0, 5), (2, 2, 1)], ids=str)
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_empty_tensors_and_one_class(shape, reduction):
    check(*inputs(*shape), reduction=reduction)


@pytest.mark.parametrize("n_tokens", [2, 4])
@pytest.mark.parametrize("n_classes", [0, 5])
def test_a_mean_of_nothing_is_nan_and_its_gradients_are_zero(n_tokens, n_classes):
    x, weight, target = inputs(n_tokens, 4, n_classes)
    given = x, weight, target.fill_(2), randn()
    loss, *grads = both_passes(ops.linear_cross_entropy, *given, ignore_index=2)
    assert loss.isnan() and not any(grad.any() for grad in grads)


@pytest.mark.parametrize("reduction", ["sum", "none"])
def test_nan_in_a_row_and_a_target_out_of_range(reduction):
    x, weight, target = inputs(4, 2, 9)
    spoilt = x.index_fill(0, target.new_tensor([3]), float("nan"))
    check(spoilt, weight, target, reduction=reduction)
    for wrong in (9, -1):
        target[3], dloss = wrong, randn(4) if reduction == "none" else randn()
        loss, dx, dw = both_passes(
            ops.linear_cross_entropy, x, weight, target, dloss, reduction=reduction
        )
        assert loss.isnan().sum() == 1 and dw.isnan().all()
        assert dx.isnan().any(1).nonzero().tolist() == [[3]]


@pytest.mark.skipif(torch.bfloat16 not in FLOATS, reason="needs bfloat16")
def test_no_chunk_is_rounded_away_from_the_weights_gradient():
    """The chunks bring 256, 1 and 1, and in bfloat16 256 + 1 is 256."""
    x = torch.zeros(17, 1, device=DEVICE, dtype=torch.bfloat16)
    x[0], x[8], x[16] = 512, 2, 2
    given = x, x.new_zeros(2, 1), x.new_ones(17, dtype=torch.int64), x.new_ones(())
    dw = both_passes(ops.linear_cross_entropy, *given, reduction="sum")[2]
    assert dw.tolist() == [[258], [-258]]


def test_loss_scaling_saves_small_probabilities_in_float16():
    """The scale arrives after the early gradient, where e**-18 would be zero."""
    x = torch.ones(8, 1, device=DEVICE, dtype=torch.float16)
    given = x, x.new_tensor([[0], [-18]]), x.new_zeros(8, dtype=torch.int64)
    dw = both_passes(ops.linear_cross_entropy, *given, x.new_tensor(2**15))[2]
    assert dw[1].item() == pytest.approx(2**15 * torch.e**-18, rel=2e-3)


@pytest.mark.parametrize("n_tokens", [2, 4])
def test_two_backward_passes_and_no_second_derivative(n_tokens):
    x, weight, target = inputs(n_tokens, 4, 5)
    loss = ops.linear_cross_entropy(x.requires_grad_(), weight.requires_grad_(), target)
    first = torch.autograd.grad(2 * loss, (x, weight), retain_graph=True)
    second = torch.autograd.grad(loss, (x, weight), create_graph=True)
    assert all(torch.equal(a, 2 * b) for a, b in zip(first, second, strict=True))
    with pytest.raises(NotImplementedError, match="has no second derivative"):
        second[0].sum().backward()


def test_under_autocast_the_loss_is_float32_and_weights_may_be():
    x, weight, target = inputs(9, 4, 9)
    with torch.autocast(DEVICE, dtype=torch.float16):
        found = both_passes(
            ops.linear_cross_entropy, x.half(), weight, target, x[0, 0] + 3
        )
    assert [y.dtype for y in found] == [torch.float32, torch.float16, torch.float32]
    expected = both_passes(unfused, x.double(), weight.double(), target, x[0, 0] + 3)
    assert_near([y.half() for y in found], expected, torch.float16)


@pytest.mark.full
def test_compiled_for_any_number_of_tokens():
    torch.compiler.reset()
    compiled = torch.compile(
        ops.linear_cross_entropy, fullgraph=True, dynamic=True, backend="aot_eager"
    )
    for n_tokens in (3, 9):
        check(*inputs(n_tokens, 4, 5), function=compiled)


def test_an_exported_head_takes_any_number_of_tokens_and_still_learns():
    class Head(torch.nn.Module):
        def forward(self, x, weight, target):
            return ops.linear_cross_entropy(x, weight, target)

    x, weight, target = inputs(9, 4, 5)
    tokens = {0: torch.export.Dim("tokens")}
    program = torch.export.export(
        Head(),
        (x, weight.requires_grad_(), target),
        dynamic_shapes=[tokens, {}, tokens],
    )
    check(*inputs(3, 4, 5), function=program.module())


class Allocated(TorchDispatchMode):
    """The sizes in bytes of all tensors made, as if none were ever freed."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and not operator.is_view:
            self.sizes.append(result.nbytes)
        return result


@pytest.mark.parametrize(("early", "share"), [(True, 0.25), (False, 0.05)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_memory_at_llamas_size(early, share, dtype, monkeypatch):
    """Beyond the gradients, as a share of PyTorch's three matrices of logits."""
    monkeypatch.setattr(
        KernelInterface, "__getitem__", lambda *_: lambda *_, **__: None
    )
    x, weight = meta(16384, 4096, dtype=dtype), meta(128256, 4096, dtype=dtype)
    target = meta(16384, dtype=torch.int64)
    with Allocated() as forward:
        loss, *kept = fused.launch(x, weight, target, -100, "mean", early, early, dtype)
    with Allocated() as backward:
        launch_backward(x, weight, target, loss, kept)
    held = sum(y.nbytes for y in kept) + sum(backward.sizes)
    gradients, logits = x.nbytes + weight.nbytes, len(x) * len(weight) * dtype.itemsize
    extra = max(sum(forward.sizes), held) - gradients
    assert 0 < extra <= share * (3 * logits - gradients)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "shape", [(4100, 256, 32000), (1000, 512, 32000), (2048, 64, 50257)], ids=str
)
def test_real_sizes_give_the_same_bits_when_replayed(shape):
    x, weight, target = inputs(*shape, torch.float16)
    given = x, weight / 4, target, x.new_tensor(2.0**15)
    check(*given)
    runs = [both_passes(ops.linear_cross_entropy, *given) for _ in range(3)]
    torch.testing.assert_close(runs[0], runs[2], rtol=0, atol=0)


@pytest.mark.gpu
def test_a_quarter_of_pytorchs_memory():
    needs_memory(24)
    x, weight, target = inputs(16384, 4096, 128256, FLOATS[-1])
    peaks = []
    for function in (unfused, *[ops.linear_cross_entropy] * 3):
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated() + x.nbytes + weight.nbytes
        both_passes(function, x, weight, target, x.new_ones(()))
        peaks.append(torch.cuda.max_memory_allocated() - before)
    assert max(peaks[1:]) <= peaks[0] / 4


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"weight": randn(5, 3)}, ValueError, r"weight must be \(classes, width\)"),
        ({"weight": randn(4)}, ValueError, r"weight must be \(classes, width\)"),
        ({"x": randn()}, ValueError, "x end with width"),
        ({"x": randn(2, 3, 4)}, ValueError, r"target must have shape \[2, 3\]"),
        ({"x": randn(6, 4).half()}, TypeError, "it must be x's torch.float16"),
        ({"target": randn(6)}, TypeError, "target has dtype torch.float32"),
        ({"target": meta(6, dtype=torch.int64)}, ValueError, "target is on meta"),
        ({"reduction": "max"}, ValueError, "reduction must be one of"),
        ({"ignore_index": 2**63}, ValueError, "ignore_index must fit in int64"),
    ],
)
def test_bad_arguments_are_refused(change, error, message):
    given = dict(zip(("x", "weight", "target"), inputs(6, 4, 5), strict=True))
    with pytest.raises(error, match=message):
        ops.linear_cross_entropy(**given | change)


@pytest.mark.gpu
def test_an_aligned_weight_that_spans_2_to_the_31_elements():
    needs_memory(6)
    x, weight, target = inputs(2048, 64, 1024, torch.bfloat16)
    spread = weight.new_empty(1024, 2**21 + 64)[:, :64].copy_(weight)

    def gradients(weight):
        leaves = [y.detach().requires_grad_() for y in (x, weight)]
        return torch.autograd.grad(ops.linear_cross_entropy(*leaves, target), leaves)

    torch.testing.assert_close(gradients(spread), gradients(weight))
