"""Which elements of each input the kernels have read."""

from collections.abc import Iterator

import numpy as np

from snippets.simulator import findings
from snippets.simulator.views import View


class Inputs:
    """For the latest views that were loaded from: a kernel, and what was read."""

    MAX_HELD = 64

    def __init__(self) -> None:
        self._held: dict[tuple[object, ...], tuple[str, View, np.ndarray]] = {}

    def add(self, kernel: str, view: View, read: np.ndarray) -> None:
        if view.place in self._held:
            read = read | self._held.pop(view.place)[2]
        self._held[view.place] = kernel, view, read
        if len(self._held) > self.MAX_HELD:
            del self._held[next(iter(self._held))]

    def notes(self, passed_over: set[int]) -> Iterator[str]:
        """One for each view that was read in part, unless it is `passed_over`."""
        for kernel, view, read in self._held.values():
            if view.storage in passed_over or read.all():
                continue
            unread = np.flatnonzero(~read[view.locate(view.offsets())])
            if len(unread):
                yield (
                    f"{kernel} read only part of {view.name}: it left out "
                    f"{findings.counted(len(unread), 'element')} from "
                    f"{view.label(int(unread[0]))} on. If all were meant to be read, "
                    "check the block's size, the grid and the mask."
                )
