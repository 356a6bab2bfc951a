import copy

import pytest
import torch

from snippets.gpt2.backends import FUSED, OURS, PYTORCH
from snippets.gpt2.model import GPT2, Config
from snippets.gpt2.training import train
from tests.support import DEVICE

SMALL = Config(vocabulary=50, positions=16, width=32, heads=2, layers=2)

each_set = pytest.mark.parametrize("use", [OURS, FUSED], ids=["ours", "fused"])


def batch():
    text = torch.randint(SMALL.vocabulary, (2, 13), device=DEVICE)
    return text[:, :-1], text[:, 1:]


def scrambled_model():
    """Weights large enough that attention is not flat, and no bias is zero."""
    model = GPT2(SMALL).to(DEVICE)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def relative_errors(model, loss, tokens, targets):
    ours = torch.autograd.grad(loss, list(model.parameters()))
    model.double()
    expected = model.loss(tokens, targets, PYTORCH)
    exact = torch.autograd.grad(expected, list(model.parameters()))
    pairs = zip([loss, *ours], [expected, *exact], strict=True)
    return [((a - b).norm() / b.norm()).item() for a, b in pairs]


@each_set
def test_every_gradient(use):
    model, data = scrambled_model(), batch()
    errors = relative_errors(model, model.loss(*data, use), *data)
    assert len(errors) == 1 + 4 + 12 * SMALL.layers
    assert all(error < 1e-5 for error in errors), errors


@each_set
def test_compiled_as_one_graph_under_autocast(use):
    model, data = scrambled_model(), batch()
    backend = "inductor" if DEVICE == "cuda" else "aot_eager"
    compiled = torch.compile(model.loss, fullgraph=True, backend=backend)
    with torch.autocast(DEVICE, dtype=torch.float16):
        loss = compiled(*data, use)
    assert all(error < 1e-2 for error in relative_errors(model, loss, *data))


@pytest.mark.gpu
def test_reduce_overhead_replays_with_new_tokens():
    model = scrambled_model()
    compiled = torch.compile(model.loss, fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        data = batch()
        replayed, expected = (
            torch.autograd.grad(loss_of(*data, FUSED), list(model.parameters()))
            for loss_of in (compiled, model.loss)
        )
        torch.testing.assert_close(replayed, expected)


def test_it_trains():
    model, data = GPT2(SMALL).to(DEVICE), batch()
    optimizer, losses = torch.optim.Adam(model.parameters(), lr=0.005), []
    for _ in range(6):
        optimizer.zero_grad()
        losses.append(model.loss(*data))
        losses[-1].backward()
        optimizer.step()
    assert losses[0].item() == pytest.approx(3.9, abs=0.2)  # ln 50: it knows nothing
    assert losses == sorted(losses, reverse=True) and losses[-1] < losses[0] - 0.5


def test_padding_changes_nothing():
    model, (tokens, targets) = scrambled_model(), batch()
    logits = model(tokens, PYTORCH)
    assert logits.shape == (2, 12, 50)
    unpadded = torch.nn.functional.cross_entropy(logits.mT, targets)
    torch.testing.assert_close(model.loss(tokens, targets), unpadded)


def test_bad_sizes_are_refused():
    with pytest.raises(ValueError, match=r"up to 16\), not \(1, 17\)"):
        GPT2(SMALL).to(DEVICE)(torch.zeros(1, 17, dtype=torch.int64, device=DEVICE))
    with pytest.raises(ValueError, match="3 heads do not divide"):
        Config(width=32, heads=3)


@pytest.mark.parametrize("name", list(vars(SMALL)))
@pytest.mark.parametrize("size", [0, -2, 2.0, None])
def test_a_size_must_be_a_positive_integer(name, size):
    with pytest.raises(ValueError, match=f"{name} must be a positive integer"):
        Config(**{name: size})


@each_set
@pytest.mark.parametrize("shape", [(0, 4), (2, 0)])
def test_an_empty_batch_is_refused(use, shape):
    tokens = torch.zeros(shape, dtype=torch.int64, device=DEVICE)
    with pytest.raises(ValueError, match="no tokens"):
        GPT2(SMALL).to(DEVICE).loss(tokens, tokens, use)


def test_targets_of_another_shape_are_refused():
    tokens, targets = batch()
    with pytest.raises(ValueError, match=r"targets must be .*2, 12.*, not .*12, 2"):
        GPT2(SMALL).to(DEVICE).loss(tokens, targets.T)


def test_the_training_loop_follows_pytorchs():
    config = Config(vocabulary=8, positions=8, width=16, heads=1, layers=1)
    model, text = GPT2(config).to(DEVICE), torch.arange(8, device=DEVICE)[None]
    twin, batches = copy.deepcopy(model), [(text[:, :-1], text[:, 1:])] * 3
    ours, theirs = list(train(model, batches)), list(train(twin, batches, PYTORCH))
    assert ours[0] > ours[1] > ours[2]
    torch.testing.assert_close(ours, theirs, rtol=0, atol=3e-3)


@pytest.mark.gpu
def test_the_compiler_can_record_it_as_a_cuda_graph():
    torch.compiler.reset()
    model = GPT2(SMALL).cuda()
    recorded = torch.compile(model.loss, fullgraph=True, mode="reduce-overhead")
    for _ in range(4):  # it compiles, records, and from then on replays
        tokens, targets = batch()
        results = []
        for loss_of in (model.loss, recorded):
            loss = loss_of(tokens, targets, FUSED)
            (grad,) = torch.autograd.grad(loss, model.norm.weight)
            results.append([loss.item(), *grad.tolist()])
        assert results[1] == pytest.approx(results[0], abs=1e-4)
