"""One call that an answer must get right, and what it may spend on it."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Case:
    """The arguments are passed by position; their names appear in messages.

    An array reaches the answer as a tensor with the same strides.
    """

    label: str
    arguments: dict[str, Any]
    # Limits on all the launches together, counted as the tracer counts.
    max_bytes: int
    max_sectors: float = math.inf
    max_launches: float = math.inf
    # Limits on each launch, and on each load or store.
    max_programs: float = math.inf
    max_lanes: float = math.inf
    # A float may be off by `rtol * |right value| + atol`. By default `rtol` suits the
    # dtype, and `atol` is `rtol` times the mean size of the right values.
    rtol: float | None = None
    atol: float | None = None

    def expected(self, reference: Callable[..., Any]) -> list[np.ndarray]:
        """The results of `reference`: worked out in float64, then rounded.

        Floats are rounded to the dtype of the first float argument, unless the
        reference has cast them itself.
        """
        floats = {
            name: value
            for name, value in self.arguments.items()
            if isinstance(value, np.ndarray) and value.dtype.kind == "f"
        }
        dtype = next((value.dtype for value in floats.values()), np.float32)
        widened = self.arguments | {k: v.astype(np.float64) for k, v in floats.items()}
        results = as_list(reference(*widened.values()))
        return [r.astype(dtype) if r.dtype == np.float64 else r for r in results]

    def tensors(self, device: str = "cpu") -> dict[str, Any]:
        """The arguments as an answer gets them, in memory of their own."""
        return {
            name: _tensor(value, device) if isinstance(value, np.ndarray) else value
            for name, value in self.arguments.items()
        }


class Draws:
    """Random arrays that are the same on every run, and in a web page."""

    def __init__(self) -> None:
        self._generator = np.random.default_rng(0)

    def normal(self, *shape: int) -> np.ndarray:
        return self._generator.standard_normal(shape).astype(np.float32)

    def uniform(self, *shape: int) -> np.ndarray:
        return self._generator.random(shape).astype(np.float32)

    def integers(self, low: int, high: int, *shape: int) -> np.ndarray:
        return self._generator.integers(low, high, shape, np.int64)


@dataclass(frozen=True)
class Task:
    """What an exercise asks of the function that an answer defines."""

    function: str
    reference: Callable[..., Any]
    cases: list[Case]


def task(name: str) -> Task:
    """The task of the exercise with this name, such as "masked-add"."""
    stem = name.replace("-", "_")
    module = importlib.import_module(f"{__package__}.tasks.{stem}")
    function = getattr(module, "FUNCTION", stem)
    return Task(function, module.reference, list(module.cases(Draws())))


def as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]


def _tensor(array: np.ndarray, device: str) -> Any:
    import torch  # not at the top: the site lists the cases without it

    whole = array if array.base is None else array.base
    start, first = (a.__array_interface__["data"][0] for a in (whole, array))
    strides = [stride // array.itemsize for stride in array.strides]
    memory = torch.tensor(np.ravel(whole, order="K"), device=device)
    return memory.as_strided(array.shape, strides, (first - start) // array.itemsize)
