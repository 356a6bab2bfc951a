"""Do the Python of a call once for each signature, and keep what it came to.

A signature is all that a launcher or Triton may look at, short of a tensor's values.
The first call with one runs as written. The second is recorded, and the rest replay it.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch

from snippets import runtime, torch_hooks
from snippets.ops import recording

# Past this many, the signature that was used longest ago is forgotten.
MOST_SIGNATURES = 4096

_PLAIN_TENSORS = frozenset([torch.Tensor, torch.nn.Parameter])
_SCALARS = frozenset([int, bool, str, type(None), torch.dtype])
_SEQUENCES = frozenset([tuple, list, torch.Size])
_INTS = frozenset([int])

on_card: Callable[[torch.Tensor], bool] = (
    (lambda x: False) if runtime.INTERPRETED else operator.attrgetter("is_cuda")
)


# Makes a call, and gives its result with what to call next time.
Learn = Callable[[Callable[..., Any], tuple, dict], tuple[Any, Callable[..., Any]]]


class Kept:
    """One function, for one signature. `run` moves on with each of the first calls."""

    def __init__(self, function: Callable[..., Any], learn: Learn) -> None:
        self.function, self.learn = function, learn
        self.run: Callable[..., Any] = self.first

    def first(self, *args: Any, **kwargs: Any) -> Any:
        # Recording costs more than a call, and this signature may never come again.
        result = self.function(*args, **kwargs)
        self.run = self.second
        return result

    def second(self, *args: Any, **kwargs: Any) -> Any:
        result, self.run = self.learn(self.function, args, kwargs)
        return result


def find(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    with_gradient: Learn | None = None,
) -> Kept | None:
    """What is kept for this call; None if it needs more than kernels.

    A replay records no gradient, so a call that wants one needs `with_gradient`.
    """
    learn: Learn | None = recording.record
    may_want = torch.is_grad_enabled() and not torch.is_inference_mode_enabled()
    has_tensor = False
    key: list[Any] = [torch_hooks.settings(runtime.DEVICE), *kwargs]
    for x in (*args, *kwargs.values()) if kwargs else args:
        kind = type(x)
        if kind in _PLAIN_TENSORS:
            if not on_card(x):
                return None
            try:
                address, layout = x.data_ptr(), (x.shape, x.stride())
            except RuntimeError:  # sparse, nested, or left over from a transform
                return None
            if not address or x.is_neg():  # memory does not hold the values
                return None
            if wants := may_want and x.requires_grad:
                learn = with_gradient
            key += (layout, x.dtype, x.get_device(), address % 16, wants)
            has_tensor = True
        elif kind in _SCALARS:
            key += (kind, x)  # to Python, 1 and True are one key
        elif kind is float:
            key += (kind, x.hex())  # and so are 0.0 and -0.0
        elif kind in _SEQUENCES and _INTS.issuperset(map(type, x)):
            key += (kind, tuple(x))
        else:
            return None
    return _kept(function, learn, *key) if has_tensor and learn else None


@functools.lru_cache(MOST_SIGNATURES)
def _kept(function: Callable[..., Any], learn: Learn, *signature: object) -> Kept:
    return Kept(function, learn)
