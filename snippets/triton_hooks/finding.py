"""Look up a private name of Triton's, and say so plainly if a release has moved it."""

import functools
import importlib
from collections.abc import Callable
from typing import Any
from unittest import mock

import triton


class HookMovedError(RuntimeError):
    """This version of Triton lacks a private name that the project relies on."""


def moved(how: str) -> HookMovedError:
    """The error for a Triton that differs from those tested, in the way `how` says."""
    return HookMovedError(
        f"Triton {triton.__version__} {how}. "
        "Install a Triton from 3.6 to 3.9, or update snippets/triton_hooks/."
    )


def find(module: str, path: str, package: str = "triton.runtime") -> Any:
    """The attribute at the dotted `path` in a module of `package`."""
    try:
        start = importlib.import_module(f"{package}.{module}")
        return functools.reduce(getattr, path.split("."), start)
    except (ImportError, AttributeError) as error:
        raise moved(f"has no {package}.{module}.{path}") from error


def wrap(module: str, path: str, wrapper: Callable[..., Any]) -> Any:
    """A patch that calls `wrapper(original, ...)`, and sets aside an enclosing one."""
    found = find(module, path)
    original = getattr(found, "unwatched", found)

    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    vars(wrapped)["unwatched"] = original
    return mock.patch(f"triton.runtime.{module}.{path}", wrapped)
