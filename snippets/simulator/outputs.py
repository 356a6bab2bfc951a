"""Who wrote each element: the source of "written twice" and "never written".

Tables have one entry an element, never one a place in the storage, so that a view
with huge strides costs no more than any other.
"""

from collections.abc import Iterator

import numpy as np
import torch

from snippets.simulator import findings
from snippets.simulator.launches import Finding, Launch, Program, Site
from snippets.simulator.views import View


class Writes:
    """What one launch wrote to one view."""

    def __init__(self, launch: Launch, view: View, tensor: torch.Tensor) -> None:
        self.launch, self.view, self.tensor = launch, view, tensor.detach()
        self.judged = False  # whether to look for elements that nothing wrote
        # For each element: its first writer, counted from 1, and where that was.
        self._program = np.zeros(view.numel, np.int32)
        self._site = np.zeros(view.numel, np.int16)
        self._sites: dict[Site, int] = {}
        self._unguarded = np.zeros(view.numel, bool)
        self._contested = np.zeros(view.numel, bool)
        self._first_clash: tuple[int, list[tuple[Program, Site]]] | None = None

    @property
    def written(self) -> np.ndarray:
        return self._program > 0

    def add(
        self, elements: np.ndarray, program: Program, site: Site, guarded: bool
    ) -> None:
        """Note a write. Two programs may share an element if both are `guarded`."""
        number = 1 + np.ravel_multi_index(program, self.launch.grid, order="F")
        earlier = self._program[elements]
        clash = (earlier > 0) & (earlier != number)
        if guarded:
            clash &= self._unguarded[elements]
        else:
            self._unguarded[elements] = True
        if clash.any():
            self._contested[elements[clash]] = True
            if self._first_clash is None:
                element = int(elements[clash][0])
                self._first_clash = element, [self.writer(element), (program, site)]
        fresh = elements[earlier == 0]
        self._program[fresh] = number
        self._site[fresh] = self._sites.setdefault(site, len(self._sites))

    def writer(self, element: int) -> tuple[Program, Site]:
        number = self._program[element] - 1
        x, y, z = map(int, np.unravel_index(number, self.launch.grid, order="F"))
        return (x, y, z), list(self._sites)[self._site[element]]

    def clashes(self, others: list["Writes"]) -> Iterator[Finding]:
        """Elements that two programs wrote, through this view or through `others`."""
        if self._first_clash:
            element, writes = self._first_clash
            count = int(self._contested.sum())
            yield findings.written_twice(self.launch, self.view, element, count, writes)
        for other in others:
            if other.view.storage != self.view.storage:
                continue
            theirs = other.elements_under(self.view)
            clash = (theirs >= 0) & self.written & other.written[theirs]
            clash &= self._program != other._program[theirs]
            clash &= self._unguarded | other._unguarded[theirs]
            if count := int(clash.sum()):
                element = int(clash.argmax())
                writes = [other.writer(theirs[element]), self.writer(element)]
                yield findings.written_twice(
                    self.launch, self.view, element, count, writes
                )

    def elements_under(self, view: View) -> np.ndarray:
        """For each element of a view of the same storage, ours there, or -1."""
        byte_offsets = (view.start + view.offsets()) * view.itemsize
        return self.view.locate(byte_offsets // self.view.itemsize - self.view.start)


class Outputs:
    """What the launches so far have written, a view at a time."""

    # Each keeps its tensor alive, so a long script has its oldest judged early.
    MAX_HELD = 64

    def __init__(self) -> None:
        self.held: list[tuple[Writes, np.ndarray]] = []

    def add(self, writes: Writes) -> None:
        for first, written in self.held:
            if first.view.place == writes.view.place:
                written |= writes.written
                return
        self.held.append((writes, writes.written))

    def unwritten(self, view: View) -> np.ndarray:
        """The elements of `view` that no kernel has written, through any view."""
        missing = np.ones(view.numel, bool)
        for writes, written in self.held:
            if writes.view.storage == view.storage:
                theirs = writes.elements_under(view)
                missing &= ~((theirs >= 0) & written[theirs])
        return np.flatnonzero(missing)

    def surplus(self) -> Iterator[Finding | str]:
        """Let go of views until few enough are held: finished ones first."""
        while len(self.held) > self.MAX_HELD:
            done = (i for i, (_, written) in enumerate(self.held) if written.all())
            oldest = next(done, 0)
            yield from self._judge(*self.held[oldest])
            del self.held[oldest]

    def verdicts(self) -> Iterator[Finding | str]:
        """A finding or a note for each view that was left partly unwritten."""
        for writes, written in self.held:
            yield from self._judge(writes, written)

    def _judge(self, writes: Writes, written: np.ndarray) -> Iterator[Finding | str]:
        if not writes.judged or written.all():
            return
        view = writes.view
        missing = self.unwritten(view)
        empty = missing[_looks_empty(writes.tensor)[missing]]
        if len(empty):
            stored = np.flatnonzero(writes.written)
            nearest = writes.writer(stored[np.abs(stored - empty[0]).argmin()])
            yield findings.never_written(writes.launch, view, empty, nearest)
        elif len(missing):
            yield (
                f"{writes.launch.kernel} wrote only part of {view.name}: "
                f"{findings.counted(len(missing), 'element')} from "
                f"{view.label(int(missing[0]))} on kept what PyTorch put there. If "
                "all were meant to be written, check the grid and the mask."
            )


def _looks_empty(tensor: torch.Tensor) -> np.ndarray:
    """Which elements hold what `torch.empty` fills in while a trace is recorded."""
    if tensor.is_floating_point() or tensor.is_complex():
        empty = tensor.isnan()
    elif tensor.element_size() > 1:
        empty = tensor == torch.iinfo(tensor.dtype).max
    else:  # True, 127 and 255 are everyday values
        return np.zeros(tensor.numel(), bool)
    return empty.flatten().cpu().numpy()
