"""Watch an answer's launches on one case, and stop at the first broken rule."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from snippets.exercises.case import Case
from snippets.exercises.pace import Pace
from snippets.exercises.torch_guard import TorchGuard
from snippets.exercises.verdict import Mistake
from snippets.paths import PACKAGE
from snippets.simulator import bounds
from snippets.simulator.findings import OutOfBoundsError, counted
from snippets.simulator.launches import Access, Program
from snippets.simulator.tracer import Recorder
from snippets.simulator.views import View


class Paced(Recorder):
    """The tracer's recorder, which also tells a `Pace` of each step forward."""

    def __init__(self, pace: Pace) -> None:
        super().__init__()
        self.pace = pace

    @contextmanager
    def launch(self, kernel: Callable[..., Any]) -> Iterator[None]:
        with super().launch(kernel):
            yield
        self.pace.in_python()

    def program(self, program: Program) -> None:
        super().program(program)
        self.pace.in_program(self.current.program_name(program))

    def access(self, addresses: Any, mask: Any, *rest: Any) -> Any:
        self.pace.reach(np.where(mask, addresses, 0).tobytes())
        return super().access(addresses, mask, *rest)


class Referee(Paced):
    """A recorder with the rules of a case added. `inputs` are the case's arguments."""

    def __init__(self, case: Case, pace: Pace) -> None:
        super().__init__(pace)
        self.case, self.inputs = case, case.tensors()
        self.guard = TorchGuard()
        self.updated: set[int] = set()  # the storages that atomics went to
        self._inputs = {
            self.view(name, value).storage: name
            for name, value in self.inputs.items()
            if isinstance(value, torch.Tensor)
        }

    @contextmanager
    def launch(self, kernel: Callable[..., Any]) -> Iterator[None]:
        if self.trace.n_launches >= self.case.max_launches:
            allowed = counted(int(self.case.max_launches), "launch", "launches")
            raise Mistake(f"this launch is one too many: the task allows {allowed}")
        file = kernel.__code__.co_filename
        if file != self.pace.file and Path(file).is_relative_to(PACKAGE):
            raise Mistake(f"{kernel.__name__} is one of the site's kernels, not yours")
        self.guard.in_launch = True
        try:
            with super().launch(kernel):
                yield
        finally:
            self.guard.in_launch = False

    def grid(self, grid: Program) -> None:
        super().grid(grid)
        if math.prod(grid) > self.case.max_programs:
            raise Mistake(
                f"this launch starts {math.prod(grid):,} programs, but the task allows "
                f"{self.case.max_programs:,}"
            )

    def on_access(
        self,
        number: int,
        byte_offsets: np.ndarray,
        mask: np.ndarray,
        width: int,
        values: np.ndarray | None,
        error: OutOfBoundsError | None,
    ) -> None:
        super().on_access(number, byte_offsets, mask, width, values, error)
        if error:
            raise Mistake(error.finding.message, error.finding.site.line)
        if mask.size > self.case.max_lanes:
            raise Mistake(
                f"this block has {mask.size:,} lanes, but the task allows "
                f"{self.case.max_lanes:,}: loop over smaller blocks"
            )
        if values is None or not mask.any():
            return
        storage = self.current.tensors[number].storage
        if storage in self._inputs:
            raise Mistake(
                f"program {self.current.program_name(self.running)} wrote to "
                f"{self._inputs[storage]}, which is an input and must stay as it is"
            )
        if bounds.site_in_progress()[0].kind == "atomic":
            self.updated.add(storage)

    def named(self, result: torch.Tensor) -> View:
        """A result, under the name that the answer's last kernel had for it."""
        storage = self.view("", result).storage
        names = [
            view.name
            for launch in self.trace.launches
            for view in launch.tensors
            if view.storage == storage
        ]
        return self.view(names[-1] if names else "result", result)

    def last_write(self, view: View, element: int) -> tuple[str, Access] | None:
        """The last program to write an element, if the trace was small enough."""
        place = view.start + int(view.offsets()[element])
        for launch in reversed(self.trace.launches):
            for access in reversed(launch.accesses):
                if (
                    access.site.kind != "load"
                    and access.tensor.storage == view.storage
                    and place - access.tensor.start in access.offsets[access.mask]
                ):
                    return launch.program_name(access.program), access
        return None
