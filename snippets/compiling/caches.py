"""Go on compiling when Triton's cache is read-only or full."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import triton

from snippets.errors import UserError

Result = TypeVar("Result")


def sparing(compiling: Callable[[], Result]) -> Result:
    """`compiling()`, tried again with a temporary cache if the usual one fails it."""
    try:
        return compiling()
    except OSError as error:
        usual, why = triton.knobs.cache.dir, error.strerror
        is_cache = Path(error.filename or usual).is_relative_to(usual)
        if not (is_cache or Path(usual).is_relative_to(error.filename)):
            raise
    try:
        triton.knobs.cache.dir = tempfile.mkdtemp(prefix="triton-cache-")
        atexit.register(shutil.rmtree, triton.knobs.cache.dir, ignore_errors=True)
        result = compiling()
    except OSError as error:
        raise UserError(
            f"Triton cannot compile: {error}. It needs room in {usual}, or in another "
            "folder that TRITON_CACHE_DIR names, and in the temporary folder"
        ) from error
    print(f"note: Triton's cache, {usual}, is done without: {why}.", file=sys.stderr)
    return result
