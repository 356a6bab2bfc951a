"""A CUDA graph on the CPU: a capture changes nothing, and each replay does the work."""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar

import torch

from snippets import torch_hooks
from snippets.torch_hooks import storage_of, tensors_in
from snippets.triton_hooks.pretending import around_launches


class Graph:
    """Stands in for `torch.cuda.CUDAGraph`.

    A capture does run, since later steps need the results of earlier ones. What it
    changed in tensors that are older than itself is then put back.
    """

    capturing: ClassVar[bool] = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.reset()

    def reset(self) -> None:
        self._steps: list[Callable[[], object]] = []
        self._seen: set[int] = set()
        self._capture = ExitStack()
        self._within_step = False

    def pool(self) -> tuple[int, int]:
        return 0, 0

    def register_generator_state(self, generator: Any) -> None:
        """A generator of the CPU's needs no telling."""

    def capture_begin(self, *args: Any, **kwargs: Any) -> None:
        self.reset()
        self._undo = self._capture.enter_context(ExitStack())
        self._capture.enter_context(torch_hooks.operators_through(self._operator))
        self._capture.enter_context(around_launches(self._launch))
        Graph.capturing = True

    def capture_end(self) -> None:
        Graph.capturing = False
        self._capture.close()

    def replay(self) -> None:
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            for step in self._steps:
                step()

    def _launch(self, launch: Callable[[], Any], arguments: Any) -> Any:
        if self._within_step:
            return launch()
        self._steps.append(launch)
        with self._step(tensors_in(arguments)):
            return launch()

    def _operator(self, operator: Any, args: Any, kwargs: Any) -> Any:
        if self._within_step:
            return operator(*args, **kwargs)
        inputs = tensors_in([args, kwargs])
        changes = torch_hooks.changes_an_argument(operator)
        with self._step(inputs if changes else []):
            result = operator(*args, **kwargs)
        old = {storage_of(tensor) for tensor in inputs}
        new = {
            number: tensor.data
            for number, tensor in enumerate(tensors_in(result))
            if storage_of(tensor) not in old
        }
        self._seen.update(map(storage_of, new.values()))
        only_describes = torch.Tag.inplace_view in operator.tags
        if (new or changes) and not only_describes and "empty" not in str(operator):
            call = functools.partial(operator, *args, **kwargs)
            self._steps.append(functools.partial(_again, call, new))
        return result

    @contextmanager
    def _step(self, changed: list[torch.Tensor]) -> Iterator[None]:
        self._within_step = True
        try:
            for tensor in changed:
                if storage_of(tensor) not in self._seen:
                    self._seen.add(storage_of(tensor))
                    storage = tensor.untyped_storage()
                    self._undo.callback(storage.copy_, storage.clone())
            yield
        finally:
            self._within_step = False


def _again(call: Callable[[], Any], new: dict[int, torch.Tensor]) -> None:
    """Make a call again, and put its results where the first ones are."""
    results = tensors_in(call())
    for number, first in new.items():
        first.copy_(results[number])


@contextmanager
def capture(cuda_graph: Graph, *args: Any, **kwargs: Any) -> Iterator[None]:
    """Stands in for `torch.cuda.graph`."""
    cuda_graph.capture_begin()
    try:
        yield
    finally:
        cuda_graph.capture_end()
