"""What every operation does around a launch, on the GPU and on the interpreter."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import torch

from snippets import runtime

Launcher = TypeVar("Launcher", bound=Callable[..., Any])

# The interpreter pays for each program and hardly at all for each element.
ELEMENTWISE_BLOCK = 16384 if runtime.INTERPRETED else 1024


def on_own_device(launcher: Launcher) -> Launcher:
    """Launch on the device of the first argument; Triton would use the current one."""

    @functools.wraps(launcher)
    def launch(x: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        if runtime.INTERPRETED:
            # NumPy warns of overflow and NaN, even in lanes that are masked off.
            with np.errstate(all="ignore"):
                return launcher(x, *args, **kwargs)
        with torch.cuda.device_of(x):
            return launcher(x, *args, **kwargs)

    return cast(Launcher, launch)


def kernel_dtype(dtype: torch.dtype) -> torch.dtype:
    """The dtype that a kernel sees. The interpreter gets bfloat16 arithmetic wrong."""
    return torch.float32 if runtime.INTERPRETED and dtype == torch.bfloat16 else dtype


def widened(x: torch.Tensor) -> torch.Tensor:
    """`x` in its `kernel_dtype`: on a GPU, always `x` itself."""
    dtype = kernel_dtype(x.dtype)
    return x if dtype == x.dtype else x.to(dtype)


def widening(launcher: Launcher, fake: Callable[..., Any]) -> Launcher:
    """`launcher` on `widened` arguments, its results rounded to those of `fake`."""
    if not runtime.INTERPRETED:
        return launcher

    def wide(x: object) -> object:
        if isinstance(x, torch.Tensor):
            return widened(x)
        return kernel_dtype(x) if isinstance(x, torch.dtype) else x

    def launch(*args: Any) -> Any:
        wide_args = [wide(x) for x in args]
        results = launcher(*wide_args)
        if all(x is y for x, y in zip(args, wide_args, strict=True)):
            return results
        rounded = fake(*args)
        if isinstance(rounded, torch.Tensor):
            return rounded.copy_(results)
        return type(rounded)(map(torch.Tensor.copy_, rounded, results))

    return cast(Launcher, launch)
