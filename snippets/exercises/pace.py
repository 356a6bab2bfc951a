"""Tell an endless loop from a slow answer, by counting lines and not seconds.

A slow answer keeps getting somewhere: it starts a launch or a program, or a program
reaches memory that is new to it. Each of those starts the count again.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from snippets.exercises.verdict import Mistake

KERNEL_LINES = 20_000
PYTHON_LINES = 2_000_000


class Pace:
    """Counts the lines of one file that have run since it last got somewhere."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.in_python()

    def in_python(self) -> None:
        self._left = PYTHON_LINES
        self._stuck = f"Python ran {PYTHON_LINES:,} lines and launched nothing"

    def in_program(self, name: str) -> None:
        self._left = KERNEL_LINES
        self._stuck = (
            f"program {name} ran {KERNEL_LINES:,} lines and reached no new memory"
        )
        self._reached: set[int] = set()

    def reach(self, place: object) -> None:
        if hash(place) not in self._reached:
            self._reached.add(hash(place))
            self._left = KERNEL_LINES

    @contextmanager
    def counting(self) -> Iterator[None]:
        file, last = self.file, None

        def on_call(frame: FrameType, event: str, argument: Any) -> Any:
            if frame.f_code.co_filename != file:
                return None
            frame.f_trace_opcodes = True
            return on_step

        def on_step(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal last
            # `while True: pass` is one jump to itself, which Python 3.11 calls no line.
            step = event, frame.f_lasti
            self._left -= event == "line" or step == last
            last = step
            if self._left < 0:
                raise Mistake(f"{self._stuck}: is there an endless loop?")
            return on_step

        before = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(before)
