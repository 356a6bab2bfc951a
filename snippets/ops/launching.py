"""What every operation does around a launch, on the GPU and on the interpreter."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch

from snippets import runtime
from snippets.simulator.card import as_on_a_card

Launcher = TypeVar("Launcher", bound=Callable[..., Any])

# The interpreter pays for each program and hardly at all for each element.
ELEMENTWISE_BLOCK = 16384 if runtime.INTERPRETED else 1024


def on_own_device(launcher: Launcher) -> Launcher:
    """Launch on the device of the first argument; Triton would use the current one.

    On the interpreter, compute as a card does.
    """

    @functools.wraps(launcher)
    def launch(x: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        if runtime.INTERPRETED:
            with as_on_a_card():
                return launcher(x, *args, **kwargs)
        with torch.cuda.device_of(x):
            return launcher(x, *args, **kwargs)

    return cast(Launcher, launch)


def kernel_dtype(dtype: torch.dtype) -> torch.dtype:
    """For a launch outside `on_own_device`: the plain interpreter lacks bfloat16."""
    return torch.float32 if runtime.INTERPRETED and dtype == torch.bfloat16 else dtype


def widened(x: torch.Tensor) -> torch.Tensor:
    """`x` in its `kernel_dtype`: on a GPU, always `x` itself."""
    return x.to(kernel_dtype(x.dtype))
