"""Compare an answer's results with the right ones."""

from typing import Any

import numpy as np
import torch

from snippets.exercises.case import Case
from snippets.exercises.verdict import Mistake
from snippets.simulator.findings import counted
from snippets.simulator.views import View

RTOL = {"float32": 1e-5, "float16": 2e-3}


def check_form(function: str, results: list[Any], expected: list[np.ndarray]) -> None:
    """The results are as many tensors as expected, of the right shapes and dtypes."""
    tensors = all(isinstance(result, torch.Tensor) for result in results)
    if len(results) != len(expected) or not tensors:
        kinds = [
            "None" if one is None else f"a {type(one).__name__}" for one in results
        ]
        wanted = counted(len(expected), "tensor")
        raise Mistake(f"{function} returned {' and '.join(kinds)}, not {wanted}")
    for result, right in zip(results, expected, strict=True):
        for what, got, want in [
            ("shape", tuple(result.shape), right.shape),
            ("dtype", str(result.dtype), f"torch.{right.dtype}"),
        ]:
            if got != want:
                raise Mistake(f"{function} returned {what} {got}, not {want}")
        if not result.is_contiguous():
            raise Mistake(
                f"{function} returned a tensor with strides {result.stride()}, which "
                "is not contiguous: empty_like keeps strides, so allocate by shape"
            )


def wrong_elements(result: np.ndarray, right: np.ndarray, case: Case) -> list[int]:
    """Positions in `result.flatten()` that are too far from the right value."""
    wrong = result != right
    if right.dtype.kind == "f":
        rtol = RTOL[right.dtype.name] if case.rtol is None else case.rtol
        result, right = result.astype(np.float64), right.astype(np.float64)
        sizes = np.abs(right[np.isfinite(right)])
        typical = sizes.mean() if sizes.size else 0.0
        atol = rtol * typical if case.atol is None else case.atol
        wrong = ~np.isclose(result, right, rtol, atol, equal_nan=True)
    return np.flatnonzero(wrong).tolist()


def describe(
    view: View, result: np.ndarray, right: np.ndarray, wrong: list[int]
) -> str:
    """Such as `out[3] is 1.5, but should be 2.5 (7 of 100 elements are wrong)`."""
    first = wrong[0]
    got, wanted = result.flat[first], right.flat[first]
    text = f"{view.label(first)} is {_shown(got)}, but should be {_shown(wanted)}"
    if len(wrong) > 1:
        text += f" ({len(wrong):,} of {view.numel:,} elements are wrong)"
    # Among random float32 values, a match is no accident: an index is off.
    homes = np.flatnonzero(right == got).tolist()
    if right.dtype == np.float32 and len(homes) == 1 and got != got.round():
        text += f". That value belongs in {view.label(homes[0])}"
    return text


def _shown(value: np.generic) -> str:
    return f"{value.item():.6g}" if value.dtype.kind == "f" else str(value.item())
