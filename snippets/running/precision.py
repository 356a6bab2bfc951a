"""PyTorch's own functions on 16-bit tensors, with the precision that a card gives."""

from typing import Any

import torch

_NARROW = (torch.float16, torch.bfloat16)
# Most CPUs multiply float16 a hundred times slower than float32, and the CPU's norms
# sum their weights' gradients in 16 bits.
_WIDE_INSIDE = {
    "matmul",
    "__matmul__",
    "mm",
    "bmm",
    "linear",
    "layer_norm",
    "group_norm",
}
# From the list of what CUDA's autocast makes float32, those that the CPU's does not.
_WIDE_UNDER_AUTOCAST = {
    "acos", "asin", "cosh", "cumprod", "cumsum", "erfinv", "exp", "expm1", "group_norm",
    "layer_norm", "log", "log10", "log1p", "log2", "log_softmax", "norm", "normalize",
    "pow", "__pow__", "reciprocal", "rsqrt", "sinh", "softmax", "softmin", "softplus",
    "sum", "tan",
}  # fmt: skip


def call(
    function: Any, args: Any, kwargs: dict[str, Any], inputs: list[torch.Tensor]
) -> Any:
    """`function(*args, **kwargs)`, whose tensors are `inputs`."""
    name = getattr(function, "__name__", "")
    is_operator = hasattr(function, "overloads")  # a reader's may be called matmul too
    if is_operator or not (name in _WIDE_INSIDE or name in _WIDE_UNDER_AUTOCAST):
        return function(*args, **kwargs)
    dtypes, narrow = {tensor.dtype for tensor in inputs}, None
    if kwargs.get("out") is not None or dtypes.isdisjoint(_NARROW):
        widen = False
    elif torch.is_autocast_enabled("cpu"):
        widen = name in _WIDE_UNDER_AUTOCAST
    elif widen := name in _WIDE_INSIDE and len(dtypes) == 1:
        narrow = kwargs.pop("out_dtype", dtypes.pop())
    if not widen:
        return function(*args, **kwargs)
    result = function(*map(_wide, args), **{key: _wide(x) for key, x in kwargs.items()})
    return result.to(narrow) if narrow else result


def _wide(x: Any) -> Any:
    return x.float() if torch.is_tensor(x) and x.dtype in _NARROW else x
