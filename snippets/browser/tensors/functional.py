"""What the lessons' kernels are compared with, from `torch.nn.functional`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from snippets.browser.lacking import NeedsInstallError
from snippets.browser.tensors import dtypes, reductions
from snippets.browser.tensors.arithmetic import erf
from snippets.browser.tensors.reductions import floats, log_shares, wide
from snippets.browser.tensors.tensor import FUNCTIONS, Tensor, made, public

NAMES = {name: FUNCTIONS[name] for name in ("relu", "sigmoid", "tanh")}
NAMES |= {name: FUNCTIONS[name] for name in ("softmax", "log_softmax")}


def _offered(body: Callable[..., Tensor]) -> Callable[..., Tensor]:
    NAMES[body.__name__] = public(body.__name__, body)
    return body


def _each(x: Tensor, compute: Callable[[np.ndarray], Any]) -> Tensor:
    return made(compute(floats(x)), x.dtype, [x])


@_offered
def silu(x: Tensor) -> Tensor:
    return _each(x, lambda v: v / (1 + np.exp(-v)))


@_offered
def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    shapes = {
        "none": lambda v: erf(v / math.sqrt(2)),
        "tanh": lambda v: np.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v**3)),
    }
    return _each(x, lambda v: v / 2 * (1 + shapes[approximate](v)))


@_offered
def softplus(x: Tensor) -> Tensor:
    return _each(x, lambda v: np.where(v > 20, v, np.logaddexp(v, 0)))


@_offered
def mish(x: Tensor) -> Tensor:
    return _each(x, lambda v: v * np.tanh(np.logaddexp(v, 0)))


@_offered
def leaky_relu(x: Tensor, negative_slope: float = 0.01) -> Tensor:
    return _each(x, lambda v: np.where(v > 0, v, v * negative_slope))


def _normed(
    x: Tensor, shape: Sequence[int], weight: Any, bias: Any, eps: float, centred: bool
) -> Tensor:
    given = [
        x.shape[-len(shape) :],
        *(p.shape for p in (weight, bias) if p is not None),
    ]
    if any(one != tuple(shape) for one in given):
        raise RuntimeError(f"normalized_shape={list(shape)} does not fit the tensors")
    values, dims = floats(x), tuple(range(-len(shape), 0))
    if centred:
        values = values - values.mean(dims, keepdims=True)
    values = values / np.sqrt((values**2).mean(dims, keepdims=True) + eps)
    values = values if weight is None else values * floats(weight)
    return made(values if bias is None else values + floats(bias), x.dtype)


@_offered
def layer_norm(
    x: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    return _normed(x, normalized_shape, weight, bias, eps, centred=True)


@_offered
def rms_norm(
    x: Tensor, normalized_shape: Sequence[int], weight: Any = None, eps: Any = None
) -> Tensor:
    if eps is None:
        eps = dtypes.finfo(dtypes.promote_types(x.dtype, dtypes.float32)).eps
    return _normed(x, normalized_shape, weight, None, eps, centred=False)


@_offered
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if bias is None:
        return reductions.matmul(x, weight.t())
    return made(wide(x) @ wide(weight).T + wide(bias), x.dtype)


@_offered
def pad(
    x: Tensor, pad: Sequence[int], mode: str = "constant", value: Any = 0
) -> Tensor:
    if mode != "constant" or min(pad) < 0:
        raise NeedsInstallError("padding that is negative or not constant")
    widths = [*zip(pad[::2], pad[1::2], strict=True)]
    widths = [(0, 0)] * (x.ndim - len(widths)) + widths[::-1]
    return made(np.pad(x._values, widths, constant_values=value or 0), x.dtype)


@_offered
def cross_entropy(
    x: Tensor, target: Tensor, *, ignore_index: int = -100, reduction: str = "mean"
) -> Tensor:
    if (x.ndim, target.shape, target.dtype) != (2, x.shape[:1], dtypes.int64):
        raise NeedsInstallError("cross_entropy but for rows and an int64 class each")
    counted = target._values != ignore_index
    classes = np.where(counted, target._values, 0)
    if ((classes < 0) | (classes >= x.shape[1])).any():
        raise IndexError("a target is out of bounds")
    picked = log_shares(floats(x), 1)[np.arange(len(classes)), classes]
    losses = np.where(counted, -picked, 0)
    ways = {"none": losses, "sum": losses.sum(), "mean": losses.sum() / counted.sum()}
    return made(ways[reduction], x.dtype)


@_offered
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    is_causal: bool = False,
    scale: Any = None,
) -> Tensor:
    if not query.shape.numel():
        raise NeedsInstallError("attention with no elements")
    scale = query.shape[-1] ** -0.5 if scale is None else scale
    scores = floats(query) @ floats(key).mT * scale
    if is_causal:
        scores = np.where(np.tri(*scores.shape[-2:]) > 0, scores, -np.inf)
    return made(np.exp(log_shares(scores, -1)) @ floats(value), query.dtype)


FUNCTIONS.update(layer_norm=NAMES["layer_norm"], rms_norm=NAMES["rms_norm"])
