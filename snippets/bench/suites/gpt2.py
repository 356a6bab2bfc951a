"""GPT-2: both passes as our kernels are swapped in one by one, and a training loop."""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from snippets import ops
from snippets.bench import peers
from snippets.bench.suite import Case, Contender, Entry, Problem, half_dtype
from snippets.gpt2.backends import FUSED, OURS, PYTORCH, Kernels
from snippets.gpt2.model import GPT2, Config
from snippets.gpt2.training import train

BATCH, CONFIG = 16, Config()

Loss = Callable[[Tensor, Tensor], Tensor]


def linear_then_gelu(
    x: Tensor, weight: Tensor, bias: Tensor, activation: str | None = None
) -> Tensor:
    x = ops.linear(x, weight, bias)
    return ops.gelu(x, "tanh") if activation else x


def cases() -> Iterator[Case]:
    unpadded = replace(CONFIG, pad_to=1)
    yield Case("swaps", "PyTorch", partial(swapped, unpadded, PYTORCH))
    kernels = PYTORCH
    swaps: dict[str, dict[str, Any]] = {
        "+ padded vocabulary": {},
        "+ our loss": {"cross_entropy": OURS.cross_entropy},
        "+ our layer norm": {"layer_norm": OURS.layer_norm},
        "+ our attention": {"attention": OURS.attention},
        "+ our linear and GELU": {"linear": linear_then_gelu},
        "+ GELU inside the linear": {"linear": OURS.linear},
        "+ packed attention": {"packed_attention": FUSED.packed_attention},
        "+ add and norm fused": {"fused_add_norm": FUSED.fused_add_norm},
    }
    for label, swap in swaps.items():
        kernels = kernels._replace(**swap)
        yield Case("swaps", label, partial(swapped, CONFIG, kernels))
    yield Case("peers", "16 × 1024", against_peers, {"batch": BATCH})
    yield Case("loop", "16 × 1024", training_loop, {"batch": BATCH})


@functools.cache
def batch() -> tuple[Tensor, Tensor]:
    text = torch.randint(CONFIG.vocabulary, (BATCH, CONFIG.positions + 1)).cuda()
    return text[:, :-1].contiguous(), text[:, 1:].contiguous()


def new_model(config: Config) -> GPT2:
    with torch.device("cuda"):
        return GPT2(config).to(half_dtype())


def step(model: GPT2, loss_of: Loss) -> list[Tensor]:
    loss = loss_of(*batch())
    return [loss.detach(), *torch.autograd.grad(loss, list(model.parameters()))]


def exact(model: GPT2) -> list[Tensor]:
    """The loss and every gradient in float32, a quarter of the batch at a time."""
    wide, total = copy.deepcopy(model).float(), torch.zeros((), device="cuda")
    for tokens, targets in zip(*(x.chunk(4) for x in batch()), strict=True):
        loss = wide.loss(tokens, targets, PYTORCH) / 4
        loss.backward()
        total += loss.detach()
    return [total, *(p.grad for p in wide.parameters() if p.grad is not None)]


def training(model: GPT2, contenders: dict[str, Entry]) -> Problem:
    """A token costs 6 FLOPs for each weight of a matrix, and its share of attention."""
    weights = (12 * CONFIG.width * CONFIG.layers + CONFIG.vocabulary) * CONFIG.width
    attention = 7 * CONFIG.layers * CONFIG.positions * CONFIG.width
    flops = (6 * weights + attention) * BATCH * CONFIG.positions
    return Problem(contenders, partial(exact, model), 0.05, 4 * weights, flops)


def both_clocks(name: str, model: GPT2, loss_of: Loss) -> dict[str, Entry]:
    run = partial(step, model, loss_of)
    return {
        name: Contender(run, "wall"),
        f"{name}, CUDA graph": Contender(run, "graph"),
    }


def swapped(config: Config, kernels: Kernels) -> Problem:
    model = new_model(config)
    return training(model, both_clocks("step", model, partial(model.loss, use=kernels)))


def against_peers() -> Problem:
    model = new_model(CONFIG)
    contenders: dict[str, Entry] = {}
    eager, ours = (partial(model.loss, use=kernels) for kernels in (PYTORCH, FUSED))
    losses: dict[str, Loss] = {
        "PyTorch": eager,
        "torch.compile": peers.compiled(eager),
        "ours": ours,
        "ours, compiled": peers.compiled(ours),
    }
    for name, loss_of in losses.items():
        contenders |= both_clocks(name, model, loss_of)
    contenders["ours, reduce-overhead"] = self_recording(model)
    return training(model, contenders)


def self_recording(model: GPT2) -> Contender:
    """Called from Python as usual, with CUDA graphs that the compiler keeps."""
    # This mode holds on to autograd nodes, which would spoil the others' recordings.
    own = copy.deepcopy(model)
    loss_of = partial(own.loss, use=FUSED)
    compiled = torch.compile(loss_of, fullgraph=True, mode="reduce-overhead")
    for _ in range(2):  # it warms up, and then records: check and time the replays
        step(own, compiled)
    return Contender(partial(step, own, compiled), "wall")


def training_loop() -> Problem:
    """The lesson's own loop: float32 weights, autocast and an optimizer."""
    with torch.device("cuda"):
        model = GPT2(CONFIG)
    loops = {
        "PyTorch": looping(model, PYTORCH),
        "torch.compile": looping(model, PYTORCH, peers.compiled),
        "ours": looping(model, FUSED),
    }
    contenders: dict[str, Entry] = {}
    for name, loop in loops.items():
        contenders |= {
            name: loop,
            f"{name}, on the card": replace(loop, clock="device"),
        }
    return training(model, contenders)


def looping(
    start: GPT2, kernels: Kernels, wrap: Callable[[Loss], Loss] = lambda loss: loss
) -> Contender:
    """A step of `train`. Each is checked from the same weights, by its gradients."""
    model = copy.deepcopy(start)
    vars(model)["loss"] = wrap(model.loss)
    steps = train(model, itertools.repeat(batch()), kernels)
    return Contender(
        lambda: [next(steps), *(weight.grad for weight in model.parameters())],
        "wall",
        prepare=lambda: model.load_state_dict(start.state_dict()),
    )
