"""Record every load, store and atomic of the kernels that a piece of code launches.

    with tracing() as trace:
        out = add(x, y)
    print(trace)

Three kinds of bug become `trace.findings`:

out of bounds
    A lane that is on points outside its own tensor, or into a gap between the
    elements of a strided view. The launch is stopped by an OutOfBoundsError.
written twice
    Two programs of one launch wrote one element. Atomics may, and so may stores by
    programs that have taken a lock (run an `atomic_cas` or `atomic_xchg`).
never written
    An *output* is a tensor that a launch stores to and has not loaded from. If, when
    the trace ends, no launch has written one of its elements and it still holds what
    `torch.empty` left there, that is a finding. To tell, `torch.empty` gives NaN (or
    the largest integer) during a trace. A tensor that already had values, or was made
    before the trace began, gets a note instead.
"""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from snippets.simulator import bounds, launches
from snippets.simulator.findings import OutOfBoundsError
from snippets.simulator.launches import Access, Finding, Program, Site, Traffic
from snippets.simulator.outputs import Outputs, Writes
from snippets.simulator.traces import Trace
from snippets.simulator.views import View
from snippets.torch_hooks import set_deterministic
from snippets.triton_hooks import autotune_untimed

MAX_FINDINGS = 20
MAX_NOTES = 20


@contextmanager
def tracing() -> Iterator[Trace]:
    """Trace the launches in a `with` block. The trace is complete when that ends.

    It finds elements of an output that no program wrote, and elements that two wrote.
    An access outside a tensor raises `OutOfBoundsError` at once. An autotuned kernel
    runs its first configuration only.

    It needs the interpreter. With a GPU, set `TRITON_INTERPRET=1` before Python starts,
    or use `trace_script`.
    """
    with Recorder().recording() as trace:
        yield trace


class Recorder(bounds.BoundsCheck):
    """What `tracing` uses. Hold on to one to ask it about particular tensors."""

    def __init__(self) -> None:
        super().__init__()
        self.trace = Trace()
        self._outputs = Outputs()
        self._kept = self._kept_lanes = 0
        self._writes: dict[tuple[object, ...], Writes] = {}
        self._loaded: set[int] = set()
        self._visits: collections.Counter[object] = collections.Counter()
        self._has_lock = False

    @contextmanager
    def recording(self) -> Iterator[Trace]:
        def on_choice(kernel: str) -> None:
            self._report([f"{kernel} is autotuned: its first configuration was run."])

        with bounds.watching(self), autotune_untimed(on_choice), _marked_empty():
            try:
                yield self.trace
            finally:
                self._report(self._outputs.verdicts())

    def unwritten(self, tensor: torch.Tensor) -> np.ndarray:
        """The elements of `tensor` that no kernel wrote, whatever they now hold."""
        return self._outputs.unwritten(self.view("", tensor))

    def traffic(self, tensor: torch.Tensor) -> Traffic:
        """What was moved to and from the storage of `tensor`, under any name."""
        storage = self.view("", tensor).storage
        parts = [
            launch.traffic[view.name]
            for launch in self.trace.launches
            for view in launch.tensors
            if view.storage == storage
        ]
        return sum(parts, Traffic())

    @contextmanager
    def launch(self, kernel: Callable[..., Any]) -> Iterator[None]:
        finished = False
        try:
            # NumPy warns of overflow and NaN, even in lanes that are masked off.
            with super().launch(kernel), np.errstate(all="ignore"):
                yield
            finished = True
        finally:
            all_writes, self._writes, self._loaded = [*self._writes.values()], {}, set()
            for position, writes in enumerate(all_writes):
                self._report(writes.clashes(all_writes[:position]))
                self._outputs.add(writes)
            if not finished:  # what is missing now says nothing about the kernel
                for writes, _ in self._outputs.held:
                    writes.judged = False
            self._report(self._outputs.surplus())

    def arguments(self, given: dict[str, Any], on_host: dict[str, Any]) -> None:
        super().arguments(given, on_host)
        launch = self.current
        launch.traffic = {view.name: Traffic() for view in launch.tensors}
        launch.constants = {
            name: str(value)
            for name, value in given.items()
            if isinstance(value, int | float | str)
        }
        self.trace.n_launches += 1
        if len(self.trace.launches) < launches.MAX_LAUNCHES:
            self.trace.launches.append(launch)
        else:
            launch.too_large = True
        if any(view.dtype == "bfloat16" for view in launch.tensors):
            self._report(["The interpreter's arithmetic on bfloat16 values is wrong."])

    def program(self, program: Program) -> None:
        super().program(program)
        self._visits.clear()
        self._has_lock = False

    def on_unknown_pointer(self) -> None:
        text = (
            f"{self.current.kernel} uses pointers that are not among its arguments. "
            "Accesses through them are neither checked nor counted."
        )
        self._report([text])

    def on_access(
        self,
        number: int,
        byte_offsets: np.ndarray,
        mask: np.ndarray,
        width: int,
        values: np.ndarray | None,
        error: OutOfBoundsError | None,
    ) -> None:
        view, (site, route) = self.current.tensors[number], bounds.site_in_progress()
        offsets, traffic = byte_offsets // view.itemsize, Traffic()
        if error:
            self._report([error.finding])
        elif mask.any():
            traffic = _traffic(view, site, byte_offsets[mask], width)
            self.current.traffic[view.name] += traffic
            self.trace.traffic += traffic
            self._note_writes(number, site, offsets[mask], width)
        if not self.current.too_large:
            visit = site.line, route, number
            values = values if values is None else np.array(values)
            access = Access(
                self.running, site, self._visits[visit], view,
                offsets, np.array(mask), values, traffic, stopped=bool(error),
            )  # fmt: skip
            self._visits[visit] += self._keep(access)

    def _note_writes(
        self, number: int, site: Site, offsets: np.ndarray, width: int
    ) -> None:
        view = self.current.tensors[number]
        if site.kind == "load":
            self._loaded.add(view.storage)
            return
        if view.place not in self._writes:
            writes = Writes(self.current, view, self.tensors[number])
            writes.judged = site.kind == "store" and view.storage not in self._loaded
            self._writes[view.place] = writes
        self._has_lock |= site.operation in ("atomic_cas", "atomic_xchg")
        # Programs may write different bytes of one element.
        guarded = site.kind == "atomic" or self._has_lock or width < view.itemsize
        self._writes[view.place].add(view.locate(offsets), self.running, site, guarded)

    def _keep(self, access: Access) -> bool:
        """Add an access to the launch. False if it did not become a new entry."""
        accesses = self.current.accesses
        if accesses and _halves_of_one_atomic(accesses[-1], access):
            accesses[-1] = dataclasses.replace(
                accesses[-1],
                mask=accesses[-1].mask | access.mask,
                traffic=accesses[-1].traffic + access.traffic,
                stopped=access.stopped,
            )
            return False
        accesses.append(access)
        self._kept += 1
        self._kept_lanes += access.offsets.size
        if self._kept > launches.MAX_ACCESSES or self._kept_lanes > launches.MAX_LANES:
            self._kept -= len(accesses)
            self._kept_lanes -= sum(kept.offsets.size for kept in accesses)
            self.current.accesses, self.current.too_large = [], True
        return True

    def _report(self, verdicts: Iterable[Finding | str]) -> None:
        """Add findings and notes, but not the same bug for each launch that has it."""
        trace = self.trace
        for verdict in verdicts:
            if isinstance(verdict, str):
                if len(trace.notes) < MAX_NOTES:
                    trace.note(verdict)
            elif len(trace.findings) < MAX_FINDINGS and not any(
                (old.kind, old.site, old.tensor.name)
                == (verdict.kind, verdict.site, verdict.tensor.name)
                for old in trace.findings
            ):
                trace.findings.append(verdict)


def _traffic(view: View, site: Site, byte_offsets: np.ndarray, width: int) -> Traffic:
    # A GPU's allocator starts every storage on a sector boundary.
    addresses = np.sort(byte_offsets) + view.start * view.itemsize
    n_bytes = width * (1 + int(np.count_nonzero(np.diff(addresses))))
    sectors = 1 + int(np.count_nonzero(np.diff(addresses // launches.SECTOR_BYTES)))
    reads, writes = site.kind != "store", site.kind != "load"
    return Traffic(n_bytes * reads, n_bytes * writes, sectors * reads, sectors * writes)


def _halves_of_one_atomic(first: Access, second: Access) -> bool:
    """Triton does a float maximum or minimum as two atomics, one for each sign."""
    return (
        second.site.operation in ("atomic_max", "atomic_min")
        and (first.site, first.program) == (second.site, second.program)
        and np.array_equal(first.offsets, second.offsets)
        and not (first.mask & second.mask).any()
    )


@contextmanager
def _marked_empty() -> Iterator[None]:
    """PyTorch's deterministic mode makes `torch.empty` give NaN."""
    was_on = torch.are_deterministic_algorithms_enabled()
    warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    set_deterministic(True, warn_only=warn_only or not was_on)
    try:
        yield
    finally:
        set_deterministic(was_on, warn_only=warn_only)
