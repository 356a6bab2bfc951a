"""Put the stand-ins where torch and Triton's C++ part would be. Call this first."""

import importlib
import os
import sys
from typing import Any

from snippets.browser import libtriton
from snippets.browser.lacking import MissingModuleError, partial_module
from snippets.browser.tensors import namespace

PARTLY_HERE = ("snippets", "torch", "triton")


class _Lacking:
    """The last of the finders, for a module that only the installed package has."""

    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name.partition(".")[0] in PARTLY_HERE:
            raise MissingModuleError(name)


def start() -> None:
    os.environ["TRITON_INTERPRET"] = "1"
    hooks = partial_module(
        "snippets.torch_hooks", set_deterministic=namespace.use_deterministic_algorithms
    )
    for module in (*namespace.modules(), *libtriton.modules(), hooks):
        sys.modules[module.__name__] = module
    sys.meta_path.append(_Lacking)
    importlib.import_module("snippets.runtime")
    # An installed Triton has this by way of its back ends, which the page lacks.
    importlib.import_module("triton.language.extra.libdevice")
