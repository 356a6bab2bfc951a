"""The ways in which a call's tensors are made awkward."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

HUGE = 4096

# It gives None for a tensor to which it does not apply.
Change = Callable[[torch.Tensor], torch.Tensor | None]


@dataclass(frozen=True)
class Trial:
    """One call: of `inputs(size)`, with `change` made to those that are `named`."""

    label: str
    size: int
    change: Change = lambda x: None
    named: tuple[str, ...] = ()
    incoming: Change = lambda x: None  # for the gradients that enter the backward pass
    # Other values, not only another layout. Only a gross error counts, and no gradient.
    rescaled: bool = False
    lesson: str = "values"
    hint: str = ""  # to follow a wrong value


def _within(
    x: torch.Tensor, last: int, part: slice, flat: bool = False
) -> torch.Tensor:
    """The values of `x` as `part` of a tensor whose last dimension is `last` long."""
    shape = (last,) if flat else (*x.shape[:-1], last)
    return x.new_zeros(shape)[..., part].view(x.shape).copy_(x)


def transposed(x: torch.Tensor) -> torch.Tensor | None:
    return x.mT.contiguous().mT if x.ndim > 1 and min(x.shape[-2:]) > 1 else None


def sliced(x: torch.Tensor) -> torch.Tensor | None:
    """As `wider[:, :n]`. Rows that began on 16-byte boundaries still do."""
    if x.ndim < 2 or math.prod(x.shape[:-1]) < 2:
        return None
    return _within(x, x.size(-1) + 16, slice(x.size(-1)))


def stepped(x: torch.Tensor) -> torch.Tensor | None:
    """As `wider[:, ::2]`."""
    if x.numel() < 2:
        return None
    return _within(x, 2 * x.size(-1), slice(None, None, 2))


def misaligned(x: torch.Tensor) -> torch.Tensor:
    """As `longer[1:]`."""
    return _within(x, x.numel() + 1, slice(1, None), flat=True)


def expanded(x: torch.Tensor) -> torch.Tensor:
    """One value with strides of 0, as `.sum().backward()` sends."""
    return x.new_ones(()).expand(x.shape)


LAYOUTS: dict[str, Change] = {
    "transposed": transposed,
    "sliced": sliced,
    "with a step of 2": stepped,
}


def is_measure(x: torch.Tensor) -> bool:
    """Whether it holds quantities: not a mask, labels, or fp8's few codes."""
    if not x.is_floating_point() or x.element_size() == 1:
        return False
    return bool((x.isfinite() & (x != x.round())).any())


def near(magnitude: float) -> Change:
    """Scale by the power of two that brings the usual value nearest to `magnitude`."""

    def scaled(x: torch.Tensor) -> torch.Tensor | None:
        if not is_measure(x):
            return None
        usual = x[x.isfinite()].double().square().mean().sqrt().item()
        if not math.isfinite(usual):
            return None
        return (x.double() * 2.0 ** round(math.log2(magnitude / usual))).to(x.dtype)

    return scaled


def huge(x: torch.Tensor) -> torch.Tensor | None:
    """Large and of one sign, so that even a short sum is too much for float16."""
    return near(HUGE)(x.abs() if (x > 0).any() else x)


def negative(x: torch.Tensor) -> torch.Tensor | None:
    """Only where `inputs` has shown that negative values are allowed."""
    return -x.abs() if is_measure(x) and (x < 0).any() and (x > 0).any() else None
