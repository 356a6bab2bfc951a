"""Attention in Gluon: the ladder. The attention suite times its top, through `ops`."""

from collections.abc import Callable, Iterator
from functools import partial

from torch import Tensor

from snippets.bench.suite import Case, Problem, SkipCaseError
from snippets.bench.suites import attention
from snippets.kernels.gluon_attention.in_order import attention_in_order
from snippets.kernels.gluon_attention.overlapped import attention_overlapped
from snippets.kernels.gluon_attention.program import Team
from snippets.kernels.hopper import is_hopper

Steps = dict[str, Callable[..., Tensor]]

LADDER: Steps = {
    "one worker": partial(attention_in_order, team=Team(1)),
    "two workers": partial(attention_in_order, team=Team(2)),
    "overlapped": partial(attention_overlapped, team=Team(2)),
    "persistent": partial(attention_overlapped, team=Team(2, persistent=True)),
}
NARROW: Steps = {
    "two workers": partial(attention_overlapped, team=Team(2)),
    "three workers": partial(attention_overlapped, team=Team(3)),
    "three, persistent": partial(attention_overlapped, team=Team(3, persistent=True)),
}


def cases() -> Iterator[Case]:
    for name, size, steps in [("ladder", 128, LADDER), ("heads of 64", 64, NARROW)]:
        for label, causal in {"no mask": False, "causal": True}.items():
            setup = partial(forward, 4096, size, causal, steps=steps)
            yield Case(name, label, setup, {"tokens": 4096})


def forward(n: int, size: int, causal: bool, steps: Steps) -> Problem:
    if not is_hopper():
        raise SkipCaseError("these kernels need a Hopper GPU")
    tensors = attention.inputs(n, size)
    contenders = attention.in_triton(tensors, causal)
    for name, step in steps.items():
        contenders[name] = partial(attention.by_launcher, step, tensors, causal)
    rivals = attention.rivals(causal, lambda attend: partial(attend, *tensors))
    contenders["cuDNN"] = rivals["cuDNN"]
    return attention.attending(tensors, n if causal else None, contenders)
