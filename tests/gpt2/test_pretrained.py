import json

import pytest
import torch

from snippets.errors import UserError
from snippets.gpt2 import pretrained
from snippets.gpt2.__main__ import main
from snippets.gpt2.backends import FUSED, PYTORCH
from tests.support import DEVICE, ROOT

PROMPT = "The quickest way to learn a language is"


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture
def saved(transformers, tmp_path):
    """A tiny GPT-2 of transformers' own, in `tmp_path`, with a tokenizer of letters."""
    from tokenizers import Tokenizer, decoders, models

    sizes = {"n_positions": 4, "n_embd": 16, "n_head": 2, "n_layer": 1}
    config = transformers.GPT2Config(vocab_size=5, initializer_range=0.5, **sizes)
    model = transformers.GPT2LMHeadModel(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer = Tokenizer(models.BPE({c: i for i, c in enumerate("abcde")}, []))
    tokenizer.decoder = decoders.Fuse()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return model


@pytest.mark.full
def test_the_real_weights_give_what_transformers_gives(transformers):
    try:
        folder = pretrained.locate(pretrained.HUB_NAME)
    except pretrained.UnreachableError as reason:
        pytest.skip(f"offline: {reason}")
    ours, tokenizer = pretrained.load(folder)
    theirs = transformers.GPT2LMHeadModel.from_pretrained(folder).eval()
    text = torch.tensor([tokenizer.encode(PROMPT).ids])
    with torch.no_grad():
        for _ in range(5):
            expected = theirs(text).logits
            text = torch.cat([text, expected[:, -1:].argmax(2)], dim=1)
        # Attention is causal, so one pass gives the choice at each of the five steps.
        logits = ours(text[:, :-1].to(DEVICE)).cpu()
    error = ((logits - expected).norm() / expected.norm()).item()
    print(f"relative error {error:.1e}: {tokenizer.decode(text[0].tolist())!r}")
    assert error < 1e-5
    assert torch.equal(logits[0, -5:].argmax(1), text[0, -5:])
    page = (ROOT / "docs/lessons/gpt2.md").read_text("utf-8")
    assert f"\n{tokenizer.decode(text[0].tolist())}\n" in page


def test_it_generates_from_a_folder_and_past_its_context(saved, tmp_path, capsys):
    tokens = [0, 3, 1]
    for _ in range(3):
        tokens.append(int(saved(torch.tensor([tokens[-4:]])).logits[0, -1].argmax()))
    assert main(["adb", "--tokens", "3", "--weights", str(tmp_path)]) == 0
    assert capsys.readouterr().out == "".join("abcde"[i] for i in tokens) + "\n"


def test_it_generates_with_the_kernels_that_it_is_given(saved, tmp_path):
    model, _ = pretrained.load(tmp_path)
    expected = int(saved(torch.tensor([[0, 3]])).logits[0, -1].argmax())
    assert list(pretrained.generate(model, [0, 3], 1, FUSED)) == [expected]
    with pytest.raises(ZeroDivisionError):
        next(
            pretrained.generate(
                model, [0], 1, PYTORCH._replace(linear=lambda *_: 1 / 0)
            )
        )


@pytest.mark.parametrize("prompt", [[], "ab", [0, 5], [-1], [[0, 1]]])
def test_a_prompt_that_is_not_tokens_is_refused(saved, tmp_path, prompt):
    model, _ = pretrained.load(tmp_path)
    with pytest.raises(ValueError, match="tokens from 0 to 4"):
        next(pretrained.generate(model, prompt, 1))


def test_a_mistyped_folder_is_not_blamed_on_the_hub(tmp_path):
    pytest.importorskip("huggingface_hub")
    with pytest.raises(UserError, match=r"nope is not a folder, nor a name such as"):
        pretrained.locate(tmp_path / "nope")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"n_layer": 2}, "Missing key"),
        ({"n_embd": 32}, "size mismatch"),
        ({"activation_function": "relu"}, "activation_function is 'relu'"),
    ],
)
def test_another_model_is_refused(saved, tmp_path, change, words):
    path = tmp_path / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UserError, match=words):
        pretrained.load(tmp_path)


def test_a_damaged_or_missing_file_is_named(saved, tmp_path, capsys):
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:100])
    assert main(["a", "--weights", str(tmp_path)]) == 1
    assert "does not hold a GPT-2" in capsys.readouterr().err
    weights.unlink()
    with pytest.raises(UserError, match=r"lacks model\.safetensors"):
        pretrained.load(tmp_path)


def test_a_hub_that_cannot_be_reached(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def offline(*_):
        raise OSError("no route")

    monkeypatch.setattr(hub, "hf_hub_download", offline)
    with pytest.raises(pretrained.UnreachableError, match=r"not a folder.*no route"):
        pretrained.load("some/model")
