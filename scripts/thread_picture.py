"""Draw a layout: each box is a run of elements, with the number of its thread."""

import itertools
import math
from collections import defaultdict

from snippets.compiling.layouts import Index, Layout

MOST_ELEMENTS = 1024
# More boxes than this in a row leave no room for their numbers on a phone.
MOST_BOXES = 16
HUES = 4


def fold_width(layouts: list[Layout]) -> int:
    """How many elements of a vector go in a row, the same for layouts to compare."""
    return min(32, *(MOST_BOXES * layout.size_per_thread[-1] for layout in layouts))


def picture(layout: Layout, fold: int) -> str:
    """A block of one or two dimensions as HTML. A vector is cut into rows of `fold`."""
    if len(layout.shape) > 2 or math.prod(layout.shape) > MOST_ELEMENTS:
        raise ValueError(
            f"a block of shape {layout.shape} is too large to draw: it may have "
            f"2 dimensions and {MOST_ELEMENTS} elements"
        )
    holders: dict[Index, list[int]] = defaultdict(list)
    for thread in range(layout.n_threads):
        for element in layout.elements(thread):
            holders[element].append(thread)
    is_vector = len(layout.shape) == 1
    width = min(fold, layout.shape[0]) if is_vector else layout.shape[1]
    elements = sorted(holders)
    rows = []
    for start in range(0, len(elements), width):
        row = elements[start : start + width]
        boxes = "".join(
            _box(threads, list(run), layout.warp_size)
            for threads, run in itertools.groupby(row, holders.get)
        )
        rows.append(f"<div><small>{row[0][0]}</small>{boxes}</div>")
    return (
        f'<div class="threads" role="img" aria-label="{_describe(layout)}" '
        f'data-threads="{layout.n_threads}" data-warp-size="{layout.warp_size}">'
        f"{''.join(rows)}</div>"
        f'<p class="legend">{_legend(layout, len(holders[elements[0]]))}</p>'
    )


def _box(threads: list[int] | None, run: list[Index], warp_size: int) -> str:
    assert threads
    *row, first = run[0]
    span = f"{first}–{run[-1][-1]}" if len(run) > 1 else str(first)
    return (
        f'<i class="w{threads[0] // warp_size % HUES}" '
        f'data-t="{" ".join(map(str, threads))}" '
        f'data-e="{f"[{row[0]}, {span}]" if row else span}">{threads[0]}</i>'
    )


def _describe(layout: Layout) -> str:
    return (
        f"A block of {' by '.join(map(str, layout.shape))} elements over "
        f"{layout.n_threads} threads, which hold {len(layout.elements(0))} each."
    )


def _legend(layout: Layout, copies: int) -> str:
    n_warps = layout.n_threads // layout.warp_size
    keys = "".join(
        f'<span><i class="w{hue}"></i> warp '
        f"{', '.join(map(str, range(hue, n_warps, HUES)))}</span> "
        for hue in range(min(HUES, n_warps))
    )
    spelled = (
        f"sizePerThread = {list(layout.size_per_thread)}",
        f"threadsPerWarp = {list(layout.threads_per_warp)}",
        f"warpsPerCTA = {list(layout.warps)}",
    )
    shared = f"<br>{copies} threads hold each element; a box names the first."
    return (
        f"{keys}<br>{' '.join(f'<code>{part}</code>' for part in spelled)}"
        f"{shared if copies > 1 else ''}"
    )
