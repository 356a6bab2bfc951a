"""Use Gluon's kernels on a Hopper card, for as long as Triton can build them.

Gluon is experimental. So its kernels are imported only at their launch, and if Triton
has moved what they need, the caller goes on with its Triton kernel.
"""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from triton.compiler.errors import CompilationError
from triton.language.target_info import current_target

from snippets import runtime

Result = TypeVar("Result")
MOVED = (ImportError, AttributeError, TypeError, CompilationError)

# Why the kernels could not be built, once one has failed.
trouble: str | None = None


def attempt(launch: Callable[..., Result], *args: Any) -> Result | None:
    """`launch(*args)`, or None where Gluon's kernels cannot run."""
    global trouble
    if trouble or runtime.INTERPRETED or getattr(current_target(), "arch", 0) != 90:
        return None
    try:
        return launch(*args)
    except MOVED as error:
        last_line = str(error).strip().rpartition("\n")[2]
        trouble = f"{type(error).__name__}: {last_line}"
    warnings.warn(
        f"This Triton cannot build the Gluon kernels of ops ({trouble}), so ops uses "
        "its Triton kernels, which are slower.",
        stacklevel=1,
    )
    return None
