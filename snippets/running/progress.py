"""Say how a long trace is going, and early on how long it will take."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from snippets.simulator.findings import counted
from snippets.simulator.launches import Launch, Program
from snippets.simulator.tracer import Recorder

# In seconds: when a launch's pace is believed, what is long, and how often a log hears.
SETTLED, LONG, BETWEEN_LINES = 2, 20, 15
ADVICE = (
    "Bugs show as well in a small run: try sizes of a few blocks, and fewer repeats. "
    "Ctrl-C prints the findings so far."
)


def duration(seconds: float) -> str:
    for unit, length in (("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


class Progress(Recorder):
    """A recorder that keeps track of where it has got to."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self.clock, self.began = clock, clock()
        self._under_way: Launch | None = None
        self._launch_began, self._started = 0.0, 0
        self._advised: set[str] = set()

    @contextmanager
    def launch(self, kernel: Callable[..., Any]) -> Iterator[None]:
        try:
            with super().launch(kernel):
                yield
        finally:
            self._under_way = None

    def grid(self, grid: Program) -> None:
        super().grid(grid)
        self._launch_began, self._started = self.clock(), 0
        self._under_way = self.current

    def program(self, program: Program) -> None:
        super().program(program)
        self._started += 1

    def _left(self, launch: Launch) -> float | None:
        """The seconds that the launch will still take, once that can be told."""
        spent, done = self.clock() - self._launch_began, self._started - 1
        if spent < SETTLED or done < 1:
            return None
        return spent / done * (math.prod(launch.grid) - done)

    def advice(self) -> str | None:
        """Once for each kernel that will take long, or once for a run that has."""
        launch = self._under_way
        if launch and (left := self._left(launch)) and left > LONG:
            if launch.kernel in self._advised:
                return None
            self._advised.add(launch.kernel)
            largest = max(launch.tensors, key=lambda view: view.numel, default=None)
            size = counted(math.prod(launch.grid), "program")
            if largest:
                size += f", and {largest.name} is {'×'.join(map(str, largest.shape))}"
            return (
                f"{launch.kernel} will take about {duration(left)} more on the CPU: "
                f"it has {size}. {ADVICE}"
            )
        if not self._advised and self.clock() - self.began > LONG:
            self._advised.add("")
            return f"This is a long run for the CPU. {ADVICE}"
        return None

    def status(self) -> str:
        so_far, launches = duration(self.clock() - self.began), self.trace.n_launches
        if not (launch := self._under_way):
            done = counted(launches, "launch", "launches")
            return f"{so_far}: {done} done, and now in PyTorch or the compiler"
        where = f"program {self._started:,} of {math.prod(launch.grid):,}"
        if left := self._left(launch):
            where += f", {duration(left)} left"
        return f"{so_far}: launch {launches:,}, {launch.kernel}, {where}"


@contextmanager
def shown(progress: Progress) -> Iterator[None]:
    """Report on standard error, from a thread, so that no slow step can silence it."""
    ended = threading.Event()

    def report() -> None:
        last = progress.began
        while not ended.wait(0.5):
            if advice := progress.advice():
                print(advice, file=stream, flush=True)
            if progress.clock() - last >= (5 if stream.isatty() else BETWEEN_LINES):
                last = progress.clock()
                print(f"[{progress.status()}]", file=stream, flush=True)

    # A copy, since pytest and the compiler's log both borrow the usual one.
    with os.fdopen(os.dup(2), "w", errors="replace") as stream:
        thread = threading.Thread(target=report, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
