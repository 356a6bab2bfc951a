"""The reader's file: its three functions, and the tensors that go in and come out."""

import inspect
import random
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from snippets.errors import UserError

NEEDED = {
    "mine": "mine(*args)",
    "reference": "reference(*args)",
    "inputs": "inputs(size, device)",
}
Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Arguments:
    """Those of one call, by name. Tensors may lie in lists, tuples and dictionaries."""

    values: dict[str, Any]

    @property
    def tensors(self) -> Tensors:
        return {
            label: leaf
            for name, value in self.values.items()
            for label, leaf in _leaves(name, value)
            if isinstance(leaf, torch.Tensor)
        }

    @property
    def floats(self) -> Tensors:
        return {k: x for k, x in self.tensors.items() if x.is_floating_point()}

    def replacing(self, new: Tensors) -> "Arguments":
        return Arguments({k: _replaced(k, x, new) for k, x in self.values.items()})

    def results(self, function: Callable[..., Any]) -> Tensors:
        """Call `function`. Numbers count as tensors, and anything else is left out."""
        leaves = _leaves("result", function(*self.values.values()))
        kinds = torch.Tensor | np.ndarray | np.number | int | float
        return {k: torch.as_tensor(x) for k, x in leaves if isinstance(x, kinds)}


@dataclass(frozen=True)
class Subject:
    mine: Callable[..., Any]
    reference: Callable[..., Any]
    inputs: Callable[[int, str], Any]

    def arguments(self, size: int, device: str = "cuda") -> Arguments:
        """New tensors each time, with the same values for the same size."""
        torch.manual_seed(size)
        np.random.seed(size % 2**32)
        random.seed(size)
        made = self.inputs(size, device)
        values = list(made) if isinstance(made, tuple | list) else [made]
        names = max(_parameters(self.mine), _parameters(self.reference), key=len)
        names += [f"args[{i}]" for i in range(len(names), len(values))]
        return Arguments(dict(zip(names, values, strict=False)))


def load(path: Path) -> Subject:
    """Run the file, but not what it keeps under `if __name__ == "__main__":`."""
    sys.argv = [str(path)]
    sys.path.insert(0, str(path.resolve().parent))
    names = runpy.run_path(str(path.resolve()), run_name="__checked__")
    if missing := [form for k, form in NEEDED.items() if not callable(names.get(k))]:
        raise UserError(
            f"{path} must define {', '.join(missing)}: "
            "`triton-measured check --help` says what each does"
        )
    return Subject(*(names[name] for name in NEEDED))


def _parameters(function: Callable[..., Any]) -> list[str]:
    with suppress(ValueError):  # PyTorch's own functions have no signature
        parameters = inspect.signature(function).parameters.values()
        return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return []


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | tuple | list):
        yield name, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(f"{name}[{key!r}]", item)


def _replaced(name: str, value: Any, new: Tensors) -> Any:
    if not any(label in new for label, _ in _leaves(name, value)):
        return value
    if isinstance(value, dict):
        return {k: _replaced(f"{name}[{k!r}]", x, new) for k, x in value.items()}
    if isinstance(value, tuple | list):
        items = (_replaced(f"{name}[{i}]", x, new) for i, x in enumerate(value))
        return getattr(value, "_make", type(value))(items)
    return new[name]
