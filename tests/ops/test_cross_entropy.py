import random

import pytest
import torch
from torch.utils.checkpoint import checkpoint

from snippets import ops
from snippets.ops import _cross_entropy
from tests.softmax_support import check_cross_entropy, scores, special_rows, targets
from tests.support import DEVICE, FLOATS, LAYOUTS, far_apart, meta, needs_memory, randn

REDUCTIONS = ["mean", "sum", "none"]
# Few classes go in tiles of rows. Many get a program a row, and an early gradient.
FEW, MANY = 11, 4099

each_reduction = pytest.mark.parametrize("reduction", REDUCTIONS)
each_width = pytest.mark.parametrize("n_classes", [FEW, MANY])


def launches():
    logits, target = meta(1, 1, dtype=torch.float32), meta(1, dtype=torch.int64)
    loss, saved, *_ = _cross_entropy.launch(
        logits, target, 1, "sum", False, logits.dtype
    )
    _cross_entropy.launch_backward(logits, target, saved, loss, None, 1)


def both_passes(logits, target, dloss=None, **options):
    logits = logits.detach().requires_grad_()
    loss = ops.cross_entropy(logits, target, **options)
    assert loss.dtype == logits.dtype
    dloss = torch.ones_like(loss) if dloss is None else dloss
    return loss, torch.autograd.grad(loss, logits, dloss)[0]


def check_both_passes(logits, target, dloss=None, **options):
    before = logits.clone(), target.clone()
    loss, grad = both_passes(logits, target, dloss, **options)
    check_cross_entropy(loss, grad, *before, dloss, **options)
    torch.testing.assert_close((logits, target), before, rtol=0, atol=0, equal_nan=True)


def test_known_values():
    logits = torch.tensor([[1.0, 2.0, 3.0, 4.0]] * 2, device=DEVICE)
    loss = ops.cross_entropy(logits, torch.tensor([3, 0], device=DEVICE))
    assert loss.item() == pytest.approx((0.4401897 + 3.4401897) / 2, abs=5e-7)


@each_width
@each_reduction
@pytest.mark.parametrize("dtype", FLOATS)
def test_values_with_an_ignored_row(n_classes, reduction, dtype):
    logits, target = scores(4, n_classes, dtype=dtype), targets(n_classes, 4)
    target[1] = -100
    check_both_passes(logits, target, reduction=reduction)
    loss = ops.cross_entropy(logits, target, reduction=reduction)
    check_cross_entropy(loss, None, logits, target, reduction=reduction)


@each_reduction
@pytest.mark.parametrize("n_classes", [1, 2, 3, 16, 23, 100, 127, 128, 129, 512])
def test_few_classes_in_rows_that_straddle_programs(n_classes, reduction):
    n_rows = 2100 // n_classes + 130
    logits = scores(n_rows, n_classes, dtype=torch.bfloat16)
    target = targets(n_classes, n_rows)
    target[::7] = -100
    dloss = randn(n_rows, dtype=logits.dtype) if reduction == "none" else None
    check_both_passes(logits, target, dloss, reduction=reduction)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("as_tensor", [False, True])
@pytest.mark.parametrize("hint", [1 / 3, 1024.0, 0.0, 1e38, float("nan")])
def test_a_hint_of_the_scale_changes_no_result(hint, as_tensor, dtype):
    logits, target = scores(3, MANY, dtype=dtype), targets(MANY, 3)
    hint = torch.tensor([hint], device=DEVICE) if as_tensor else hint
    for scale in (1 / 3, 1, 1024):
        dloss = logits.new_full((), scale)
        hinted = both_passes(logits, target, dloss, scale_hint=hint)
        assert all(map(torch.equal, hinted, both_passes(logits, target, dloss)))


@pytest.mark.parametrize(("hint", "is_kept"), [(1 / 3, True), (0.5, False)])
def test_a_right_hint_saves_the_second_write(hint, is_kept):
    logits = scores(3, MANY, dtype=torch.bfloat16).requires_grad_()
    loss = ops.cross_entropy(logits, targets(MANY, 3), scale_hint=hint)
    logits.data.fill_(torch.nan)  # a second write would read these
    (loss / 3).backward()
    assert logits.grad.isfinite().all() == is_kept


def test_a_hint_may_change_before_the_backward_pass():
    logits, target = scores(3, MANY).requires_grad_(), targets(MANY, 3)
    hint = torch.tensor(2.0, device=DEVICE)
    loss = ops.cross_entropy(logits, target, scale_hint=hint)
    loss.backward(hint.mul_(2))
    assert torch.equal(logits.grad, both_passes(logits, target, hint)[1])


def test_a_hint_is_one_number():
    logits, target = scores(3, FEW), targets(FEW, 3)
    with pytest.raises(ValueError, match="scale_hint must hold one number"):
        ops.cross_entropy(logits, target, scale_hint=torch.ones(2))
    with pytest.raises(TypeError, match="scale_hint"):
        ops.cross_entropy(logits, target, scale_hint="2")


@pytest.mark.parametrize("n_classes", [1, 50257, 2**20 + 1])
def test_one_class_and_very_many(n_classes):
    check_both_passes(scores(2, n_classes), targets(n_classes, 2))


@pytest.mark.parametrize("seed", range(30))
def test_random_shapes_strides_and_dtypes(seed):
    draw = random.Random(seed)
    outer = [draw.choice([1, 2, 3]) for _ in range(draw.randint(0, 3))]
    n_classes, dtype = draw.choice([2, 16, 130, MANY]), draw.choice(FLOATS)
    layouts = draw.choices(list(LAYOUTS.values()), k=3)
    logits = layouts[0](randn(*outer[:1], n_classes, *outer[1:], dtype=dtype))
    target, reduction = targets(n_classes, *outer), draw.choice(REDUCTIONS)
    dloss = randn(*(outer if reduction == "none" else ()), dtype=dtype)
    if outer and reduction == "none":
        dloss = layouts[1](dloss)
    loss, grad = both_passes(
        logits, layouts[2](target), dloss, reduction=reduction, ignore_index=1
    )
    check_cross_entropy(
        loss, grad, logits, target, dloss, reduction=reduction, ignore_index=1
    )


@each_width
@each_reduction
def test_the_transposed_logits_of_a_language_model(n_classes, reduction):
    logits, target = scores(2, 3, n_classes).transpose(1, 2), targets(n_classes, 2, 3)
    check_both_passes(logits, target, reduction=reduction)
    assert both_passes(logits, target)[1].stride() == logits.stride()


@each_width
def test_expanded_logits_targets_and_gradients(n_classes):
    logits, target = scores(n_classes).expand(4, -1), targets(n_classes, 1).expand(4)
    for x in (logits, logits.contiguous()):
        check_both_passes(x, target, randn().expand(4), reduction="none")


def test_the_other_targets_that_pytorch_takes():
    logits, target = scores(3, FEW), targets(FEW, 3)
    expected = ops.cross_entropy(logits, target, reduction="none")
    assert torch.equal(
        ops.cross_entropy(logits, target.byte(), reduction="none"), expected
    )
    one = ops.cross_entropy(logits[0], target[:1], reduction="none")
    torch.testing.assert_close(one, expected[0])


@each_width
def test_a_scaled_loss_keeps_gradients_that_float16_would_flush(n_classes):
    logits, target = scores(4, n_classes, dtype=torch.float16), targets(n_classes, 4)
    logits[:, 1] = -14
    dloss = logits.new_full((), 2.0**14)
    check_both_passes(logits, target, dloss)
    assert both_passes(logits, target, dloss)[1][:, 1].all()


@each_width
@each_reduction
def test_every_target_ignored(n_classes, reduction):
    target = torch.full((3,), -100, device=DEVICE)
    check_both_passes(scores(3, n_classes), target, reduction=reduction)


@each_width
@pytest.mark.parametrize("reduction", ["sum", "none"])
@pytest.mark.parametrize("target", [0, 7, -100])
def test_nan_and_infinity(n_classes, reduction, target):
    target = torch.full((10,), target, device=DEVICE)
    check_both_passes(special_rows(n_classes), target, reduction=reduction)


@each_width
@each_reduction
def test_a_target_out_of_range_gives_nan_for_its_row_only(n_classes, reduction):
    logits = scores(6, n_classes)
    target = torch.tensor([-1, n_classes, 2, 2**32 + 1, 2**63 - 1, -(2**63)])
    target = target.to(DEVICE)
    loss, grad = both_passes(logits, target, reduction=reduction)
    is_bad = target != 2
    assert torch.equal(loss.isnan(), is_bad if reduction == "none" else is_bad.any())
    assert grad[is_bad].isnan().all()
    share = logits.new_full((), 1 / 6 if reduction == "mean" else 1)
    check_cross_entropy(None, grad[2], logits[2], target[2], share)


@each_reduction
@pytest.mark.parametrize("shape", [(0, FEW), (0, MANY), (2, 3, 0), (0, 0), (2, 0)])
def test_empty(shape, reduction):
    logits = randn(*shape)
    target = torch.full((shape[0], *shape[2:]), -100, device=DEVICE)
    loss, grad = both_passes(logits, target, reduction=reduction)
    expected = torch.nn.functional.cross_entropy(
        logits.cpu(), target.cpu(), reduction=reduction
    )
    torch.testing.assert_close(loss.cpu(), expected, equal_nan=True)
    assert grad.shape == shape


@pytest.mark.parametrize("far", [0, 1])
def test_offsets_past_int32(far):
    check_both_passes(far_apart(scores(3, 5, dtype=torch.float16), far), targets(5, 3))


def test_more_rows_than_one_block_of_totals():
    check_both_passes(scores(20000, 3), targets(3, 20000), ignore_index=0)


@each_width
@pytest.mark.parametrize("scales", [(1, 1), (1, 3), (3, 1)])
def test_backward_twice_even_if_the_first_gradient_was_edited(n_classes, scales):
    logits, target = scores(3, n_classes).requires_grad_(), targets(n_classes, 3)
    loss, edited = ops.cross_entropy(logits, target), []
    for scale in scales:
        dloss = logits.new_full((), scale)
        (grad,) = torch.autograd.grad(loss, logits, dloss, retain_graph=True)
        check_cross_entropy(loss, grad, logits, target, dloss)
        edited.append(grad.zero_())
        assert not any(earlier.any() for earlier in edited)


@each_width
def test_logits_changed_before_backward_are_noticed(n_classes):
    logits = scores(3, n_classes).requires_grad_().clone()
    loss = ops.cross_entropy(logits, targets(n_classes, 3))
    logits.mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda f: torch.compile(f, fullgraph=True, backend="aot_eager"),
        lambda f: lambda *args: checkpoint(f, *args, use_reentrant=False),
    ],
    ids=["compiled", "checkpointed"],
)
def test_training_step(wrap):
    logits, target = scores(3, MANY).requires_grad_(), targets(MANY, 3)
    loss = wrap(ops.cross_entropy)(logits, target)
    loss.backward()
    check_cross_entropy(loss, logits.grad, logits, target)


@each_width
@each_reduction
def test_under_autocast_the_loss_is_float32_and_can_be_scaled(n_classes, reduction):
    logits, target = randn(8, n_classes, dtype=torch.float16), targets(n_classes, 8)
    scale = 65536 if reduction == "mean" else 4
    results = []
    for cross_entropy in (ops.cross_entropy, torch.nn.functional.cross_entropy):
        x = logits.clone().requires_grad_()
        with torch.autocast(DEVICE, torch.float16):
            loss = cross_entropy(x, target, reduction=reduction)
        (scale * loss).sum().backward()
        results.append((loss, x.grad))
    assert results[0][0].dtype == torch.float32
    assert results[0][1].isfinite().all()
    # On a GPU, PyTorch rounds its log softmax to float16 on the way.
    torch.testing.assert_close(*results, rtol=1e-2, atol=1e-6)


@each_width
def test_a_second_derivative_is_refused(n_classes):
    logits = scores(3, n_classes).requires_grad_()
    loss = ops.cross_entropy(logits, targets(n_classes, 3))
    (grad,) = torch.autograd.grad(loss, logits, create_graph=True)
    with pytest.raises(NotImplementedError, match="no second derivative"):
        grad.square().sum().backward()


@each_reduction
def test_the_operator_is_registered_correctly(reduction):
    arguments = (randn(6, 4).T.requires_grad_(), targets(6, 4), -100, reduction, False)
    torch.library.opcheck(
        torch.ops.triton_measured.cross_entropy, (*arguments, torch.float32)
    )


@pytest.mark.gpu
@pytest.mark.parametrize("shape", [(100003, 100), (400, 50257), (150, 128256)])
@pytest.mark.parametrize("dloss", [1, 0.25])
def test_real_sizes(shape, dloss):
    logits, target = scores(*shape, dtype=FLOATS[-1]), targets(shape[1], shape[0])
    target[5::7] = -100
    check_both_passes(logits, target, logits.new_full((), dloss))


@pytest.mark.gpu
@pytest.mark.parametrize("reduction", ["sum", "none"])
def test_more_elements_than_int32_counts(reduction):
    needs_memory(12)
    n_rows = 2**31 // 128256 + 2
    logits = torch.randn(n_rows, 128256, device=DEVICE, dtype=FLOATS[-1])
    target = targets(128256, n_rows)
    grad = both_passes(logits, target, reduction=reduction)[1]
    check_cross_entropy(None, grad[-4:], logits[-4:], target[-4:], reduction="sum")


@pytest.mark.gpu
def test_the_gradient_is_the_only_large_allocation():
    logits, target = scores(256, 50257).requires_grad_(), targets(50257, 256)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    ops.cross_entropy(logits, target).backward()
    assert torch.cuda.max_memory_allocated() - before < 1.1 * logits.nbytes


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"target": [0, 1]}, TypeError, "target must be a torch.Tensor"),
        ({"target": meta(2, 3)}, TypeError, "target has dtype torch.bfloat16"),
        ({"target": meta(2, dtype=torch.int64)}, ValueError, "target is on meta"),
        ({"logits": (3, 3)}, ValueError, r"target must have shape \(3,\)"),
        ({"logits": (2, 3, 4)}, ValueError, r"target must have shape \(2, 4\)"),
        ({"logits": (3,)}, ValueError, r"target must have shape \(\)"),
        ({"logits": ()}, ValueError, "logits must have shape"),
        ({"reduction": "avg"}, ValueError, "reduction must be one of"),
        ({"ignore_index": 1.0}, TypeError, "ignore_index must be an int"),
        ({"ignore_index": 2**63}, ValueError, "ignore_index must fit in int64"),
    ],
)
def test_bad_arguments_are_refused(change, error, message):
    arguments = {"logits": (2, 3), "target": targets(3, 2)} | change
    with pytest.raises(error, match=message):
        ops.cross_entropy(randn(*arguments.pop("logits")), **arguments)
