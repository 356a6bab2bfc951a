"""A tensor in the words in which PyTorch prints it, and `assert_close`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from snippets.browser.tensors import dtypes
from snippets.browser.tensors.making import as_tensor
from snippets.browser.tensors.reductions import wide
from snippets.browser.tensors.tensor import Tensor, method

WIDTH, MOST_IN_FULL, EDGE = 80, 1000, 3
OPENING = "tensor("
# Relative and absolute. The other types must be equal.
TOLERANCES = {
    dtypes.float16: (1e-3, 1e-5),
    dtypes.bfloat16: (1.6e-2, 1e-5),
    dtypes.float32: (1.3e-6, 1e-5),
    dtypes.float64: (1e-7, 1e-7),
}


def _notation(shown: np.ndarray) -> tuple[Callable[[Any], str], int]:
    """How to write each of these numbers, and the width of the column."""
    if shown.dtype.kind != "f":
        return str, max(len(str(value)) for value in shown.ravel().tolist())
    plain = shown[np.isfinite(shown) & (shown != 0)].astype(np.float64)
    sizes, whole = np.abs(plain), bool((plain == np.ceil(plain)).all())
    spread = len(sizes) and (
        sizes.max() > min(1000 * sizes.min(), 1e8) or sizes.min() < 1e-4
    )
    pattern = "{:.4e}" if spread else "{:#.0f}" if whole else "{:.4f}"
    return pattern.format, max((len(pattern.format(one)) for one in plain), default=1)


def _body(values: np.ndarray) -> str:
    cut = [values.size > MOST_IN_FULL and n > 2 * EDGE for n in values.shape]
    for dim in np.flatnonzero(cut):
        values = values.take(range(-EDGE, EDGE), dim)
        values = np.roll(values, EDGE, dim)
    write, width = _notation(values)

    def nested(part: Any, dim: int) -> str:
        if dim == values.ndim:
            return write(part).rjust(width)
        items, indent = [nested(one, dim + 1) for one in part], len(OPENING) + dim
        innermost = dim == values.ndim - 1
        if cut[dim]:
            items.insert(EDGE, " ..." if innermost else "...")
        each = max(1, (WIDTH - indent) // (width + 2)) if innermost else 1
        lines = [", ".join(items[i : i + each]) for i in range(0, len(items), each)]
        between = "," + "\n" * max(values.ndim - dim - 1, 1) + " " * (indent + 1)
        return f"[{between.join(lines)}]"

    return nested(values.tolist(), 0)


@method
def __repr__(x: Tensor) -> str:
    empty = not x.shape.numel()
    text = OPENING + ("[]" if empty else _body(x._values))
    usual = [dtypes.float32] if empty else [dtypes.float32, dtypes.int64, dtypes.bool_]
    notes = [f"size={tuple(x.shape)}"] * (empty and x.ndim != 1)
    for note in notes + [f"dtype={x.dtype}"] * (x.dtype not in usual):
        fits = len(text) - text.rfind("\n") + len(note) + 3 <= WIDTH
        text += f", {note}" if fits else f",\n{' ' * len(OPENING)}{note}"
    return f"{text})"


@method
def __format__(x: Tensor, pattern: str) -> str:
    return object.__format__(x, pattern) if x.ndim else format(x.item(), pattern)


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_dtype: bool = True,
    check_device: bool = True,
    msg: str | None = None,
) -> None:
    if (rtol is None) != (atol is None):
        raise ValueError("Both 'rtol' and 'atol' must be either specified or omitted")
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        options = {"rtol": rtol, "atol": atol, "equal_nan": equal_nan, "msg": msg}
        assert len(actual) == len(expected), "The lengths of the sequences differ."
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, check_dtype=check_dtype, **options)  # type: ignore[arg-type]
        return
    a, b = (
        as_tensor(one, float if isinstance(one, float) else None)
        for one in (actual, expected)
    )
    for name in ["shape"] + ["dtype"] * check_dtype:
        ours, theirs = getattr(a, name), getattr(b, name)
        assert ours == theirs, (
            f"The values for attribute '{name}' do not match: {ours} != {theirs}."
        )
    if rtol is None or atol is None:
        rtol, atol = np.max([TOLERANCES.get(x.dtype, (0, 0)) for x in (a, b)], 0)
    common = dtypes.promote_types(a.dtype, b.dtype)
    a, b = a.to(common), b.to(common)
    wrong = ~(a.isclose(b, rtol, atol, equal_nan) if rtol or atol else a == b)._values
    if equal_nan:
        wrong = wrong & ~(a.isnan() & b.isnan())._values
    if wrong.any():
        errors = np.where(wrong, np.abs(wide(a) - wide(b)), 0)
        worst = tuple(map(int, np.unravel_index(errors.argmax(), a.shape)))
        raise AssertionError(
            msg
            or f"Tensor-likes are not close!\n\nMismatched elements: {wrong.sum()} / "
            f"{wrong.size} ({wrong.mean():.1%})\nGreatest absolute difference: "
            f"{errors[worst]} at index {worst} (up to {atol:g} allowed)"
        )
