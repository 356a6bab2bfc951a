"""Compare an answer's results with the right ones."""

from typing import Any

import torch

from snippets.exercises.case import Case
from snippets.exercises.verdict import Mistake
from snippets.simulator.findings import counted
from snippets.simulator.views import View

RTOL = {torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 1.6e-2}


def check_form(
    function: str, results: list[Any], expected: list[torch.Tensor], case: Case
) -> None:
    """The results are as many tensors as expected, of the right shapes and dtypes."""
    if len(results) != len(expected) or not all(map(torch.is_tensor, results)):
        kinds = [
            "None" if one is None else f"a {type(one).__name__}" for one in results
        ]
        wanted = counted(len(expected), "tensor")
        raise Mistake(f"{function} returned {' and '.join(kinds)}, not {wanted}")
    for result, right in zip(results, expected, strict=True):
        for what, got, want in [
            ("shape", tuple(result.shape), tuple(right.shape)),
            ("dtype", result.dtype, right.dtype),
        ]:
            if got != want:
                raise Mistake(f"{function} returned {what} {got}, not {want}")
        if not (case.into or result.is_contiguous()):
            raise Mistake(
                f"{function} returned a tensor with strides {result.stride()}, which "
                "is not contiguous: empty_like keeps strides, so allocate by shape"
            )


def wrong_elements(result: torch.Tensor, right: torch.Tensor, case: Case) -> list[int]:
    """Positions in `result.flatten()` that are too far from the right value."""
    wrong = result != right
    if right.is_floating_point():
        rtol = RTOL[right.dtype] if case.rtol is None else case.rtol
        typical = right[right.isfinite()].double().abs().mean().nan_to_num().item()
        atol = rtol * typical if case.atol is None else case.atol
        wrong = ~result.double().isclose(right.double(), rtol, atol, equal_nan=True)
    return wrong.flatten().nonzero().flatten().tolist()


def describe(
    view: View, result: torch.Tensor, right: torch.Tensor, wrong: list[int]
) -> str:
    """Such as `out[3] is 1.5, but should be 2.5 (7 of 100 elements are wrong)`."""
    first, rights = wrong[0], right.flatten()
    got = result.flatten()[first]
    text = (
        f"{view.label(first)} is {_shown(got)}, but should be {_shown(rights[first])}"
    )
    if len(wrong) > 1:
        text += f" ({len(wrong):,} of {view.numel:,} elements are wrong)"
    # Among random float32 values, a match is no accident: an index is off.
    homes = (rights == got).nonzero().flatten().tolist()
    if right.dtype == torch.float32 and len(homes) == 1 and got != got.round():
        text += f". That value belongs in {view.label(homes[0])}"
    return text


def _shown(value: torch.Tensor) -> str:
    return f"{value.item():.6g}" if value.is_floating_point() else str(value.item())


def is_undefined(value: torch.Tensor) -> bool:
    """Whether a value came from what stands in a trace for undefined memory."""
    if value.is_floating_point():
        return bool(value.isnan())
    return abs(value.item()) > torch.iinfo(value.dtype).max // 2
