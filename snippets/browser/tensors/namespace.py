"""The stand-in under PyTorch's names."""

import contextlib
import math
from collections.abc import Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

from snippets.browser.lacking import MissingNameError, partial_module
from snippets.browser.tensors import (
    devices,
    draws,
    dtypes,
    functional,
    indexing,  # noqa: F401  (it adds methods)
    making,
    printing,
)
from snippets.browser.tensors.devices import settings
from snippets.browser.tensors.layouts import Size
from snippets.browser.tensors.tensor import (
    FUNCTIONS,
    GRADIENTS,
    MODES,
    Tensor,
    TorchFunctionMode,
    lacks,
    public,
)


class Function:
    """`torch.autograd.Function`. No tensor wants a gradient, so `forward` is all."""

    @classmethod
    def apply(cls, *args: Any) -> Any:
        forward = getattr(cls, "forward")  # noqa: B009
        if hasattr(cls, "setup_context"):
            return forward(*args)
        return forward(_Context(needs_input_grad=(False,) * len(args)), *args)


class _Context(SimpleNamespace):
    def save_for_backward(self, *tensors: Any) -> None:
        self.saved_tensors = tensors

    def mark_dirty(self, *tensors: Any) -> None:
        pass

    mark_non_differentiable = set_materialize_grads = mark_dirty


class Module:
    """`torch.nn.Module`, as a holder of `forward`. It has no parameters."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        raise MissingNameError(f"Module.{name}")


def operator(name: str, /, *, mutates_args: Any, **options: Any) -> Any:
    """`custom_op` and `triton_op`. Nothing here reads what else is registered."""

    def decorate(function: Any) -> Any:
        for part in ("fake", "autograd", "autocast"):
            setattr(function, f"register_{part}", lambda given, *args, **_: given)
        return function

    return decorate


@contextlib.contextmanager
def _no_gradients() -> Iterator[None]:
    yield


def no_grad(function: Any = None) -> Any:
    """A `with` block, or a decorator with or without brackets."""
    return function if callable(function) else _no_gradients()


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    settings.deterministic, settings.warn_only = mode, warn_only


def set_default_device(device: Any) -> None:
    settings.device = devices.named("cpu" if device is None else device)


def reset() -> None:
    """Forget what the last script has switched. Each run draws the same numbers."""
    vars(settings).update(vars(devices.Settings()))
    draws.default.manual_seed(0)
    MODES.clear()


def modules() -> list[ModuleType]:
    """`torch` first, and then what is under it."""
    inner = {
        "nn": {"Module": Module},
        "nn.functional": functional.NAMES,
        "testing": {"assert_close": public("assert_close", printing.assert_close)},
        "overrides": {"TorchFunctionMode": TorchFunctionMode},
        "autograd": {"Function": Function, "grad": lacks(GRADIENTS)},
        "autograd.function": {"once_differentiable": lambda function: function},
        "library": {
            "custom_op": operator,
            "triton_op": operator,
            "wrap_triton": lambda kernel: kernel,
        },
        "compiler": {"is_compiling": lambda: False},
        "version": {"hip": None, "cuda": None},
        "cuda": {"is_available": lambda: False},
        # A script may set these. As on any CPU, they change nothing.
        "backends": {},
        "backends.cuda": {},
        "backends.cuda.matmul": {"allow_tf32": False},
        "backends.cudnn": {"allow_tf32": True, "benchmark": False},
    }
    torch = partial_module(
        "torch",
        **FUNCTIONS,
        **dtypes.BY_NAME,
        **dtypes.NICKNAMES,
        **{name: getattr(math, name) for name in ("e", "inf", "nan", "pi")},
        Tensor=Tensor,
        strided=Tensor.layout,
        Size=Size,
        Generator=draws.Generator,
        dtype=dtypes.DType,
        device=devices.Device,
        finfo=dtypes.finfo,
        iinfo=dtypes.iinfo,
        promote_types=dtypes.promote_types,
        contiguous_format=making.CONTIGUOUS,
        preserve_format=making.PRESERVE,
        manual_seed=draws.default.manual_seed,
        is_tensor=lambda value: isinstance(value, Tensor),
        no_grad=no_grad,
        inference_mode=no_grad,
        get_default_dtype=lambda: dtypes.float32,
        set_default_device=set_default_device,
        get_default_device=lambda: settings.device,
        use_deterministic_algorithms=use_deterministic_algorithms,
        are_deterministic_algorithms_enabled=lambda: settings.deterministic,
        is_deterministic_algorithms_warn_only_enabled=lambda: settings.warn_only,
    )
    found = {"": torch}
    for name, contents in inner.items():
        parent, _, last = name.rpartition(".")
        found[name] = partial_module(f"torch.{name}", **contents)
        setattr(found[parent], last, found[name])
    return list(found.values())
