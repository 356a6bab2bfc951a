"""Load GPT-2's public weights and tokenizer, and continue a text with them."""

import importlib.util
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from snippets.errors import UserError
from snippets.gpt2.backends import OURS, Kernels
from snippets.gpt2.model import GPT2, Config
from snippets.runtime import DEVICE

HUB_NAME = "openai-community/gpt2"
FILES = ("config.json", "model.safetensors", "tokenizer.json")
# Our name for each part of a published parameter's name.
NAMES = {
    "wte": "tokens", "wpe": "positions", "h": "blocks", "ln_f": "norm",
    "ln_1": "norm_1", "attn.c_attn": "qkv", "attn.c_proj": "mix",
    "ln_2": "norm_2", "mlp.c_fc": "up", "mlp.c_proj": "down",
}  # fmt: skip
# The settings that the model has built in.
FIXED = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


class UnreachableError(UserError):
    """The weights are not on this machine, and the hub did not give them."""


def locate(source: str | Path) -> Path:
    """The folder of a model: `source` itself, or that name's download from the hub."""
    for needed in ("huggingface_hub", "safetensors", "tokenizers"):
        if not importlib.util.find_spec(needed):
            raise UserError(f"this needs {needed}: install the `gpt2` extra")
    if Path(source).is_dir():
        return Path(source)
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HFValidationError

    try:
        paths = [hf_hub_download(str(source), name) for name in FILES]
    except HFValidationError:
        raise UserError(
            f"{source} is not a folder, nor a name such as {HUB_NAME}"
        ) from None
    except Exception as error:
        reason = next(iter(str(error).splitlines()), type(error).__name__)
        raise UnreachableError(
            f"{source} is not a folder, and the model hub did not give it: {reason}"
        ) from error
    return Path(paths[0]).parent


def load(source: str | Path = HUB_NAME) -> tuple[GPT2, Any]:
    """A model in float32 and its tokenizer, from a folder or a name on the hub."""
    folder = locate(source)
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise UserError(f"{folder} lacks {', '.join(missing)}")
    from safetensors.torch import load_file
    from tokenizers import Tokenizer

    try:
        model = GPT2(_config(json.loads((folder / FILES[0]).read_bytes())))
        _fill(model, load_file(folder / FILES[1]))
        tokenizer = Tokenizer.from_file(str(folder / FILES[2]))
    except Exception as error:  # the two libraries raise plain Exceptions
        raise UserError(f"{folder} does not hold a GPT-2: {error!r:.300}") from error
    return model.to(DEVICE), tokenizer


def _config(published: dict[str, Any]) -> Config:
    for name, value in FIXED.items():
        if published.get(name, value) != value:
            raise ValueError(f"its {name} is {published[name]!r}, not {value!r}")
    keys = ("vocab_size", "n_positions", "n_embd", "n_head", "n_layer")
    return Config(*(published[key] for key in keys))


def _fill(model: GPT2, published: dict[str, torch.Tensor]) -> None:
    state = {}
    for name, tensor in published.items():
        if re.search(r"\.attn\.(masked_)?bias$|^lm_head", name):  # a mask, and a copy
            continue
        name = name.removeprefix("transformer.")
        for theirs, ours in NAMES.items():
            name = re.sub(rf"\b{re.escape(theirs)}\b", ours, name)
        # The published layers multiply by their weight, and ours by its transpose.
        state[name] = tensor.T if "blocks" in name and tensor.dim() == 2 else tensor
    padding = model.tokens.num_embeddings - model.config.vocabulary
    table = state["tokens.weight"]
    state["tokens.weight"] = torch.nn.functional.pad(table, (0, 0, 0, padding))
    model.load_state_dict(state)


# --8<-- [start:generate]
@torch.no_grad()
def generate(
    model: GPT2, prompt: list[int], count: int, use: Kernels = OURS
) -> Iterator[int]:
    """The likeliest next token, `count` times over."""
    tokens, known = list(prompt), range(model.config.vocabulary)
    if not tokens or any(token not in known for token in tokens):
        raise ValueError(f"prompt must hold one or more tokens from 0 to {known[-1]}")
    for _ in range(count):
        recent = torch.tensor([tokens[-model.config.positions :]], device=DEVICE)
        tokens.append(int(model(recent, use)[0, -1].argmax()))
        yield tokens[-1]
        # --8<-- [end:generate]
