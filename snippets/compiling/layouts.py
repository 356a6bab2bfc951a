"""Which thread holds which element, read from the layouts in a kernel's TTGIR."""

import itertools
import json
import math
import re
from dataclasses import dataclass

from snippets.compiling.compiler import Compiled
from snippets.compiling.listings import find_line, stage_lines

Index = tuple[int, ...]


@dataclass(frozen=True)
class Layout:
    """A block's shape and its `#ttg.blocked` layout, with one number a dimension.

    `order` lists the dimensions from the fastest to the slowest.
    """

    shape: Index
    size_per_thread: Index
    threads_per_warp: Index
    warps: Index
    order: Index

    @property
    def warp_size(self) -> int:
        return math.prod(self.threads_per_warp)

    @property
    def n_threads(self) -> int:
        return self.warp_size * math.prod(self.warps)

    def elements(self, thread: int) -> list[Index]:
        """What a thread holds. The pattern repeats over a large block, and wraps
        around a small one, so that several threads hold the same element."""
        warp, in_warp = divmod(thread, self.warp_size)
        warp_at = self._unravel(warp, self.warps)
        thread_at = self._unravel(in_warp, self.threads_per_warp)
        along = []
        for dim, size in enumerate(self.shape):
            run, threads = self.size_per_thread[dim], self.threads_per_warp[dim]
            first = (warp_at[dim] * threads + thread_at[dim]) * run
            starts = range(first, first + size, self.warps[dim] * threads * run)
            along.append(sorted({(s + i) % size for s in starts for i in range(run)}))
        return list(itertools.product(*along))

    def _unravel(self, number: int, sizes: Index) -> dict[int, int]:
        at = {}
        for dim in self.order:
            number, at[dim] = divmod(number, sizes[dim])
        return at


def layout_at(kernel: Compiled, text: str) -> Layout:
    """The layout of the load or store on the first line of Python that holds `text`."""
    lines, origin = stage_lines(kernel, "ttgir"), find_line(kernel, text)
    operations = "store" if "store" in text else "load|store"
    access = rf"[._](?:{operations}) .*tensor<((?:\d+x)+)[^,]*, (#blocked\d*)>"
    for line in lines:
        if line.origin == origin and (found := re.search(access, line.text)):
            spelled = next(x.text for x in lines if x.text.startswith(f"{found[2]} ="))
            lists = [tuple(json.loads(x)) for x in re.findall(r"\[[\d, ]+\]", spelled)]
            return Layout(tuple(map(int, found[1].split("x")[:-1])), *lists[:4])
    raise LookupError(
        f"the line of {kernel.name} with {text!r} moves no blocked tensor"
    )
