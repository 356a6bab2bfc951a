"""A linear layer for the few rows of a decoding step, with its neighbours folded in."""

from torch import Tensor

from snippets.kernels.decoding.tiles import MOST_ROWS
from snippets.ops import _few_rows_plans, checks
from snippets.ops._norms import rms_norm
from snippets.ops.defining import operation, operator


@operation(autocast=True)
def few_row_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    norm: Tensor | None = None,
    eps: float = 1e-5,
    gated: bool = False,
    residual: Tensor | None = None,
) -> Tensor:
    """`residual + gate(linear(rms_norm(x, norm, eps), weight, bias))`, for inference.

    `x` is a matrix of up to 64 rows, and each step but the product is optional. The
    gate is `silu(first half) * second half`, so it halves the width. With one row it is
    all one launch, and with more the norm takes another.
    """
    extras = {"bias": bias, "norm": norm, "residual": residual}
    given = {name: extra for name, extra in extras.items() if extra is not None}
    checks.tensors(x=x, weight=weight, **given)
    checks.same_dtype(x=x, weight=weight, **given)
    check_shapes(x, list(weight.shape), gated, given)
    eps, K = checks.number("eps", eps), x.shape[1]
    # Every program repeats a folded norm. With several rows that is much work, and it
    # stands between the loads and the tensor cores, so there the norm goes first.
    if norm is not None and (x.shape[0] > 1 or K == 0):
        x, norm = rms_norm(x, (K,), norm, eps), None
    return _operator(x, weight, bias, norm, eps, gated, residual)


def check_shapes(
    x: Tensor, weight: list[int], gated: bool, extras: dict[str, Tensor]
) -> None:
    """Require a few rows, and a bias, norm and residual that suit such a weight."""
    checks.flag("gated", gated)
    if x.dim() != 2 or len(weight) != 2 or weight[1] != x.shape[1]:
        raise ValueError(
            f"x has shape {list(x.shape)} and the weight {weight}: "
            "they must be (rows, in features) and (out features, in features)"
        )
    (M, K), features = x.shape, weight[0]
    if M > MOST_ROWS:
        raise ValueError(f"x has {M} rows; past {MOST_ROWS}, use ops.linear")
    if gated and features % 2:
        raise ValueError(f"the weight has {features} rows; a gate needs an even number")
    N = features // 2 if gated else features
    shapes = {"bias": [features], "norm": [K], "residual": [M, N]}
    for name, extra in extras.items():
        if not checks.has_shape(extra, shapes[name]):
            raise ValueError(
                f"{name} must have shape {shapes[name]}, not {list(extra.shape)}"
            )


def _empty_result(
    x: Tensor, weight: Tensor, bias: object, norm: object, eps: float, gated: bool,
    residual: object,
) -> Tensor:  # fmt: skip
    return x.new_empty(x.shape[0], weight.shape[0] // (2 if gated else 1))


def launch(
    x: Tensor, weight: Tensor, bias: Tensor | None, norm: Tensor | None, eps: float,
    gated: bool, residual: Tensor | None,
) -> Tensor:  # fmt: skip
    out = _empty_result(x, weight, bias, norm, eps, gated, residual)
    if out.numel():
        _few_rows_plans.multiply(x, weight, out, bias, norm, eps, gated, residual)
    return out


_operator = operator("few_row_linear", launch, _empty_result)
