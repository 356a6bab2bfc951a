"""Is a result as near to the exact one as rounding can explain?

Two things are allowed for. A value may be off by a few steps of its own format. And it
may be off by a few times as much as the exact result moves when the inputs move by one
step, which is what lets a sum that cancels, or a tie, pass.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from snippets.simulator.views import View

# float32 and float64 get some tens of steps: the rounding of a long sum shows in them.
STEPS = {torch.float32: 2.0**-17, torch.float64: 2.0**-46}
TF32_STEP = 2.0**-9  # the tensor cores cut off the last bits, and do not round them
ALLOWED_STEPS = 3
# On rescaled inputs: what error is gross, and what share of elements may have one.
GROSS, GROSS_SHARE = 0.02, 0.1


def step_of(dtypes: Iterable[torch.dtype]) -> float:
    """The relative distance between neighbouring values, in the coarsest of these."""
    floats = [dtype for dtype in dtypes if dtype.is_floating_point]
    steps = [STEPS.get(dtype) or torch.finfo(dtype).eps for dtype in floats]
    return max(steps, default=STEPS[torch.float64])


@dataclass(frozen=True)
class Expected:
    """An exact result, and how far each element moves when the inputs move a step."""

    exact: torch.Tensor
    slack: torch.Tensor

    @property
    def usual(self) -> float:
        return _root_mean_square(self.exact[self.exact.isfinite()])

    def fits(self, dtype: torch.dtype) -> bool:
        """Whether every element that is defined is well inside the range of `dtype`."""
        if not dtype.is_floating_point:
            return torch.equal(self.exact.to(dtype).double(), self.exact)
        return bool((self.exact.abs() <= torch.finfo(dtype).max / 2).all())


def mismatch(
    name: str,
    result: torch.Tensor,
    expected: Expected,
    step: float,
    usual: float = 0.0,
    gross_only: bool = False,
) -> str | None:
    """What is wrong with `result`, if anything. Its own dtype may coarsen `step`.

    Errors are set against the size of the whole result, or `usual` if that is larger.
    """
    exact, slack = expected.exact, expected.slack
    if result.shape != exact.shape:
        return f"{name} has shape {tuple(result.shape)}, not {tuple(exact.shape)}"
    got = result.double()
    error = (got - exact).abs().nan_to_num(torch.inf, torch.inf)
    # Where the exact result is not a number, or is one that the dtype cannot hold.
    error[(got == exact) | exact.isnan()] = 0
    if result.is_floating_point():
        limits = torch.finfo(result.dtype)
        beyond = (exact.abs() > limits.max) & (got.abs() >= limits.max)
        error[beyond & (got.sign() == exact.sign())] = 0
        step = max(step, step_of([result.dtype]), GROSS * gross_only / ALLOWED_STEPS)
        usual, sizes = max(usual, expected.usual), exact.nan_to_num(0, 0, 0).abs()
        least = limits.smallest_normal * (1 if gross_only else limits.eps)
        allowed = step * (sizes + usual) + (slack.max() if slack.numel() else 0)
        wrong = error > ALLOWED_STEPS * allowed + least
        if not wrong.any():  # many small errors are as telling as one large one
            mean = ALLOWED_STEPS * (step * usual + _root_mean_square(slack)) + least
            if _root_mean_square(error) > mean:
                wrong = error > mean
    else:
        wrong = (error > 0) & (slack == 0)
    is_broken = wrong & ~got.isfinite()
    count = int(wrong.sum())
    if not is_broken.any() and count <= GROSS_SHARE * gross_only * wrong.numel():
        return None
    first = int((is_broken if is_broken.any() else wrong).flatten().byte().argmax())
    label = View(name, tuple(result.shape), ()).label(first)
    digits = 3 if step > 1e-4 and result.is_floating_point() else 7
    shown = (f"{x.flatten()[first].item():.{digits}g}" for x in (got, exact))
    text = "{} is {}, but should be {}".format(label, *shown)
    if count > 1:
        text += f" ({count:,} of {wrong.numel():,} elements are wrong)"
    return text


def _root_mean_square(x: torch.Tensor) -> float:
    return x.norm().item() / max(x.numel(), 1) ** 0.5
