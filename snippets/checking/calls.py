"""Call a function, forward and backward, and work out what it should have given."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch

from snippets.checking.comparing import Expected
from snippets.checking.subject import Arguments, Tensors
from snippets.checking.trials import Change, is_measure

NUDGES = 2  # each is made both ways, so that one of the two breaks any tie
# In steps. A 16-bit reference that is further off has overflowed, and excuses nothing.
MOST_ROUNDING = 8


@dataclass(eq=False)
class Outcome:
    """What one call gave. `after` are its tensor arguments, as it left them."""

    returned: list[torch.Tensor]
    names: list[str]
    after: Tensors
    gradients: Tensors = field(default_factory=dict)
    # The gradient that entered each returned tensor, by its position.
    incoming: dict[int, torch.Tensor] = field(default_factory=dict)


def forward(
    function: Callable[..., Any], arguments: Arguments, wanted: Collection[str] = ()
) -> Outcome:
    """Only the arguments whose gradients are `wanted` ask for one."""
    floats = arguments.floats
    leaves = {k: x.detach().requires_grad_(k in wanted) for k, x in floats.items()}
    arguments = arguments.replacing(leaves)
    results = arguments.results(function)
    return Outcome([*results.values()], [*results], arguments.tensors)


def random_gradients(outcome: Outcome, change: Change) -> dict[int, torch.Tensor]:
    """One for each result that takes one, in values that every dtype holds exactly."""
    incoming = {}
    for position, result in enumerate(outcome.returned):
        if result.requires_grad:
            drawn = torch.randn(result.shape, device=result.device)
            plain = drawn.bfloat16().to(result.dtype)
            changed = change(plain)
            incoming[position] = plain if changed is None else changed
    return incoming


def backward(outcome: Outcome, incoming: dict[int, torch.Tensor]) -> None:
    """Fill in the gradients. An argument that none reaches is left out."""
    outcome.incoming = {
        at: x.clone() for at, x in incoming.items()
    }  # some overwrite it
    pairs = [
        (result, incoming[position].to(result.dtype))
        for position, result in enumerate(outcome.returned)
        if position in incoming
        and result.requires_grad
        and result.shape == incoming[position].shape
    ]
    leaves = {k: x for k, x in outcome.after.items() if x.requires_grad and x.is_leaf}
    if pairs and leaves:
        results, gradients = zip(*pairs, strict=True)
        found = torch.autograd.grad(
            results, [*leaves.values()], gradients, allow_unused=True
        )
        named = zip(leaves, found, strict=True)
        outcome.gradients = {k: x for k, x in named if x is not None}


def has_own_backward(outcome: Outcome) -> bool:
    """Whether someone wrote a backward pass for it: PyTorch's alone prove nothing."""
    nodes: list[Any] = [result.grad_fn for result in outcome.returned]
    for node in nodes:
        if isinstance(node, torch.autograd.function.BackwardCFunction):
            return True
        if node is not None:
            nodes += [one for one, _ in node.next_functions if one not in nodes]
    return False


def copied(arguments: Arguments, dtype: torch.dtype | None = None) -> Arguments:
    """Contiguous copies, with the floating ones in `dtype` if that is given."""
    copies = {
        name: x.detach().to(
            (x.is_floating_point() and dtype) or x.dtype,
            memory_format=torch.contiguous_format,
            copy=True,
        )
        for name, x in arguments.tensors.items()
    }
    return arguments.replacing({k: x.contiguous() for k, x in copies.items()})


def differs(first: torch.Tensor, second: torch.Tensor) -> bool:
    a, b = first.detach().double(), second.detach().double()
    return a.shape != b.shape or not a.isclose(b, 0, 0, equal_nan=True).all()


def in_widest(
    call: Callable[[Arguments], Outcome], arguments: Arguments
) -> tuple[torch.dtype | None, Outcome]:
    """A reference that casts may not take float64. None is the inputs' own dtypes."""
    for dtype in (torch.float64, torch.float32):
        with suppress(RuntimeError, AssertionError, TypeError, ValueError):
            return dtype, call(copied(arguments, dtype))
    return None, call(copied(arguments))


class Truth:
    """The reference's outcome in float64, or in the widest dtype that it takes.

    Its neighbours show what rounding can do to it. They are the outcomes for inputs
    that are off by up to `step`, and for the very inputs in float32 and in 16 bits.
    """

    def __init__(
        self,
        reference: Callable[..., Any],
        arguments: Arguments,
        wanted: Collection[str],
        incoming: dict[int, torch.Tensor],
        step: float,
    ) -> None:
        def outcome_of(given: Arguments) -> Outcome:
            outcome = forward(reference, given, wanted)
            backward(outcome, incoming)
            return outcome

        self.dtype, self.outcome = in_widest(outcome_of, arguments)
        self.step, others = step, []
        widths = {x.element_size() for x in arguments.floats.values()}
        if 8 not in widths:
            others.append(copied(arguments, torch.float32))
        measures = {k: x for k, x in arguments.floats.items() if is_measure(x)}
        for _ in range(NUDGES):
            pair = [copied(arguments, self.dtype) for _ in range(2)]
            for name, x in measures.items():
                nudge = step * (torch.rand_like(x, dtype=torch.float64) - 0.5)
                pair[0].tensors[name].mul_(1 + nudge)
                pair[1].tensors[name].mul_(1 - nudge)
            others += pair
        self.neighbours, self.as_given = [], []
        for given in others:
            with suppress(Exception):  # such as a probability that is now above 1
                self.neighbours.append(outcome_of(given))
        if 2 in widths:
            with suppress(Exception):
                self.as_given.append(outcome_of(copied(arguments)))

    def expected(self, pick: Callable[[Outcome], torch.Tensor]) -> Expected:
        """For the tensor that `pick` takes from an outcome."""
        exact = pick(self.outcome).detach().double()
        slack, size = torch.zeros_like(exact), exact.nan_to_num(0, 0, 0).norm()
        for neighbour in self.neighbours + self.as_given:
            if (other := pick(neighbour).detach()).shape != exact.shape:
                continue
            moved = (other.double() - exact).abs().nan_to_num(0, 0)
            is_rounding = moved.norm() <= MOST_ROUNDING * self.step * size
            if is_rounding or neighbour not in self.as_given:
                slack = torch.maximum(slack, moved)
        return Expected(exact, slack)
