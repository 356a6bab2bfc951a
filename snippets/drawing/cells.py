"""A panel as HTML, in the state that it has once every program has run."""

from collections.abc import Collection
from dataclasses import dataclass
from html import escape
from typing import Literal

from snippets.drawing.panels import Matrix, Memory, Panel

Label = Literal["program", "order", "offset", "count"] | None

# The most cells in a panel, and the side of a cell in pixels.
SIDES = ((48, 32), (100, 26), (320, 20), (1_200, 13), (5_000, 8))
SMALLEST_SIDE = 5
LEGIBLE_SIDE = 18
CHUNK = 8  # a long row wraps after a multiple of this many cells
MOST_TICKS = 20  # on a phone, the numbers of more columns would run together


@dataclass(frozen=True)
class Touch:
    """What a cell needs to know of an access."""

    kind: str  # empty if the access was stopped
    program: str  # as a cell shows it
    tone: int


def side_for(panels: list[Panel]) -> int:
    largest = max((len(panel.offsets) for panel in panels), default=0)
    return next((side for most, side in SIDES if largest <= most), SMALLEST_SIDE)


def draw(
    panel: Panel,
    touches: list[Touch],
    bugs: Collection[str],
    label: Label,
    side: int,
    about: str,
) -> tuple[str, set[str]]:
    """The HTML, and the classes in it. `bugs` are the kinds found in this tensor."""
    history: list[list[Touch]] = [[] for _ in panel.offsets]
    masked: set[int] = set()
    stray: set[int] = set()
    for touch, marks in zip(touches, panel.marks, strict=True):
        for cell in marks.on if touch.kind else ():
            history[cell].append(touch)
        masked.update(marks.masked)
        stray.update(marks.stray)

    cells, used = [], set()
    for cell, past in enumerate(history):
        classes, text = _state(past, label)
        offset = int(panel.offsets[cell])
        if not panel.inside[cell]:
            stored = 0 <= offset + panel.view.start < panel.view.storage_size
            classes.append("gap" if stored and isinstance(panel, Memory) else "outside")
        elif label == "offset":
            text = str(offset)
        writers = {touch.program for touch in past if touch.kind != "load"}
        if cell in stray:
            classes, text = [*classes, "stray"], "!"
        elif "written twice" in bugs and len(writers) > 1:
            classes.append("twice")
        elif "never written" in bugs and panel.inside[cell] and not writers:
            classes, text = [*classes, "unwritten"], "?"
        elif cell in masked and not past:
            classes.append("masked")
        used.update(classes)
        cells.append((" ".join(classes), text if side >= LEGIBLE_SIDE else ""))

    if isinstance(panel, Matrix):
        kind, body = _matrix(panel, cells, side)
    else:
        kind, body = "memory", _sectors(panel, cells, history)
    html = (
        f'<div class="cells {kind}" style="--columns:{panel.columns}" role="img" '
        f'aria-label="{escape(about)}">{body}</div>'
    )
    return html, used | {"masked"} if masked else used


def _state(past: list[Touch], label: Label) -> tuple[list[str], str]:
    if not past:
        return [], ""
    classes = sorted({touch.kind for touch in past})
    programs = {touch.program for touch in past}
    classes.append(f"tone{past[0].tone}" if len(programs) == 1 else "shared")
    if label == "count":
        return classes, str(len(past))
    if label in ("program", "order"):
        return classes, past[0].program if len(programs) == 1 else f"×{len(programs)}"
    return classes, ""


def _cell(cell: tuple[str, str], tick: int | None) -> str:
    classes, text = cell
    attributes = f' class="{classes}"' if classes else ""
    attributes += "" if tick is None else f' data-tick="{tick}"'
    return f"<i{attributes}>{text}</i>"


def _matrix(panel: Matrix, cells: list[tuple[str, str]], side: int) -> tuple[str, str]:
    shape, width = panel.view.shape, max(panel.columns, 1)
    wraps = width > (max(32, 640 // side) if len(shape) > 1 else 16)
    every = 1 if side >= LEGIBLE_SIDE else CHUNK
    across = 1 if every == 1 and width <= MOST_TICKS else CHUNK
    rows = []
    for start in range(0, len(cells), width):
        row = []
        for position, cell in enumerate(cells[start : start + width]):
            column = position + int(panel.corner[1])
            ticked = (wraps or not start) and column % across == 0
            row.append(_cell(cell, column if ticked else None))
        if wraps:
            row = [
                f"<div>{''.join(row[at : at + CHUNK])}</div>"
                for at in range(0, width, CHUNK)
            ]
        index = panel.indices[start].split(", ")[:-1]
        attributes = ""
        if index and (wraps or int(index[-1]) % every == 0):
            attributes = f' data-row="{",".join(index)}"'
        if len(index) > 1 and index[-1] == "0" and start:
            attributes += ' class="slice"'
        rows.append(f"<div{attributes}>{''.join(row)}</div>")
    kind = f"rank{min(max(len(shape), 1), 3)} {'wraps' if wraps else 'fits'}"
    return kind, "".join(rows)


def _sectors(
    panel: Panel, cells: list[tuple[str, str]], history: list[list[Touch]]
) -> str:
    sectors, width = [], panel.columns
    for start in range(0, len(cells), width):
        classes = ["fetched"] if any(history[start : start + width]) else []
        if start and panel.offsets[start] != panel.offsets[start - 1] + 1:
            classes.append("far")
        row = [
            _cell(cell, None if position else int(panel.offsets[start]))
            for position, cell in enumerate(cells[start : start + width])
        ]
        sectors.append(f'<div class="{" ".join(classes)}">{"".join(row)}</div>')
    return "".join(sectors)
