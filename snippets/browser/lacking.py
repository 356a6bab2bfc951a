"""The error for what the page does not have."""

from types import ModuleType
from typing import Any, NoReturn

ADVICE = "this needs the installed package"


class NeedsInstallError(Exception):
    """`what` may well be right, but cannot run in the page."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the page does not have {what}: {ADVICE}")


class MissingNameError(NeedsInstallError, AttributeError):
    """The same, in a form that `hasattr` understands."""


class MissingModuleError(NeedsInstallError, ImportError):
    """The same, in a form that an optional import understands."""


def partial_module(name: str, /, **contents: Any) -> ModuleType:
    """A package that has `contents`, and says so of any other name."""

    def missing(attribute: str) -> NoReturn:
        raise MissingNameError(f"{name}.{attribute}")

    module = ModuleType(name)
    vars(module).update(contents, __getattr__=missing, __path__=[])
    return module
