"""Draw a trace: a still in plain HTML, and the steps that trace.js plays on it."""

import collections
import itertools
import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, get_args

import numpy as np

from snippets.drawing import cells, narration
from snippets.drawing.excerpts import excerpt
from snippets.drawing.panels import Matrix, Memory, Panel
from snippets.errors import UserError
from snippets.simulator.findings import counted
from snippets.simulator.launches import Access, Finding, Launch, Program
from snippets.simulator.traces import Trace
from snippets.simulator.views import View

MAX_CELLS = 20_000
N_SHADES, N_HUES = 4, 6

Layout = Literal["auto", "matrix", "memory", "both"]

KEYS = {
    "load": "read",
    "store": "written",
    "atomic": "atomic",
    "masked": "masked lane",
    "gap": "not in the view",
    "stray": "out of bounds",
    "twice": "written twice",
    "unwritten": "never written",
}


class TooLargeError(UserError):
    """A launch has too many accesses or elements to draw."""


@dataclass(frozen=True)
class Options:
    """What a figure shows. Launches and programs are counted from 0 as they ran."""

    tensors: Sequence[str] | None = None  # these alone, in this order
    hide: Collection[str] = ()
    launches: Sequence[int] | None = None
    programs: Collection[int] | None = None
    # For all tensors, or by name. "auto" adds memory order where it differs.
    layout: Layout | Mapping[str, Layout] = "auto"
    color: Literal["access", "program"] = "access"
    label: cells.Label = "program"
    step: Literal["access", "program"] = "access"
    source: bool | Literal["accesses"] = True  # "accesses": those lines alone
    title: bool = True  # the kernel's name, its grid and its constants
    traffic: narration.Detail = "bytes"
    line_numbers: bool = False
    cell: int | None = None  # the side in pixels

    def __post_init__(self) -> None:
        layouts = (
            [self.layout] if isinstance(self.layout, str) else self.layout.values()
        )
        for name, values, allowed in [
            ("layout", layouts, get_args(Layout)),
            ("color", [self.color], ("access", "program")),
            ("label", [self.label], ("program", "order", "offset", "count", None)),
            ("step", [self.step], ("access", "program")),
            ("source", [self.source], (True, False, "accesses")),
            ("traffic", [self.traffic], ("bytes", "sectors", None)),
        ]:
            if any(value not in allowed for value in values):
                raise ValueError(f"{name} must be one of {allowed}")

    def layout_of(self, view: View) -> Layout:
        layout = self.layout
        layout = layout if isinstance(layout, str) else layout.get(view.name, "auto")
        if layout == "auto":
            return "matrix" if view.is_contiguous else "both"
        return layout


def figure(trace: Trace, options: Options | None = None) -> str:
    """One figure, as HTML that needs trace.css and, to move, trace.js."""
    options = options or Options()
    numbers = options.launches or range(len(trace.launches))
    scenes = [_Scene(trace.launches[number], options) for number in numbers]
    _check_names(scenes, options)
    panels = [panel for scene in scenes for panel in scene.panels]
    side = options.cell or cells.side_for(panels)
    player = _Player()
    sections = [scene.draw(player, trace, side, scenes) for scene in scenes]

    accesses = [access for scene in scenes for access in scene.accesses]
    summary = counted(len(player.programs), "program")
    if len(scenes) > 1:
        summary += f" in {len(scenes)} launches"
    moved = narration.moved(accesses, options.traffic) if options.traffic else ""
    summary += f": {moved}." if moved else "."
    label = options.label if side >= cells.LEGIBLE_SIDE else None
    data = {
        "step": options.step,
        "label": label,
        "panels": player.panels,
        "accesses": player.accesses,
        "programs": player.programs,
    }
    steps = escape(json.dumps(data, separators=(",", ":")))
    return (
        f'<div class="trace by-{options.color}" style="--side:{side}px" '
        f'data-search-exclude data-trace="{steps}">'
        f'<div class="launches">{"".join(sections)}</div>'
        f"{_legend(player.classes, label, options)}"
        f'<p class="status">{escape(summary)}</p>{"".join(player.sources)}</div>'
    )


@dataclass
class _Player:
    """What the launches of a figure have in common, gathered as they are drawn."""

    panels: list[dict[str, Any]] = field(default_factory=list)
    accesses: list[dict[str, Any]] = field(default_factory=list)
    programs: list[dict[str, Any]] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)


class _Scene:
    """One launch: the accesses and the panels that were asked for."""

    def __init__(self, launch: Launch, options: Options) -> None:
        self.launch, self.options = launch, options
        by_name = {view.name: view for view in launch.tensors}
        names = [name for name in options.tensors or by_name if name in by_name]
        views = [by_name[name] for name in names if name not in options.hide]
        if launch.too_large or sum(view.numel for view in views) > MAX_CELLS:
            raise TooLargeError(f"{launch.kernel} is too large to draw")
        self.accesses = [
            access
            for access in launch.accesses
            if access.tensor in views
            and (options.programs is None or self.order(access) in options.programs)
        ]
        self.of = {
            view: [a for a in self.accesses if a.tensor == view] for view in views
        }
        self.panels: list[Panel] = [
            kind(view, accesses)
            for view, accesses in self.of.items()
            for kind, unless in ((Matrix, "memory"), (Memory, "matrix"))
            if options.layout_of(view) != unless
        ]
        if sum(len(panel.offsets) for panel in self.panels) > 4 * MAX_CELLS:
            raise TooLargeError(f"{launch.kernel} is too large to draw")
        self.tones = self._tones()

    def order(self, access: Access) -> int:
        return int(np.ravel_multi_index(access.program, self.launch.grid, order="F"))

    def touch(self, access: Access) -> cells.Touch:
        name = self.launch.program_name(access.program).strip("()").replace(" ", "")
        return cells.Touch(
            "" if access.stopped else access.site.kind,
            str(self.order(access)) if self.options.label == "order" else name,
            self.tones[access.program],
        )

    def _tones(self) -> dict[Program, int]:
        """A colour for each program that, if it can, differs from its neighbours'."""
        beside = collections.defaultdict(set)
        for panel in self.panels:
            owner = {
                cell: access.program
                for access, marks in zip(self.of[panel.view], panel.marks, strict=True)
                for cell in marks.on
            }
            steps = (1, panel.columns) if isinstance(panel, Matrix) else (1,)
            for (cell, program), step in itertools.product(owner.items(), steps):
                if cell + step in owner and (step > 1 or (cell + 1) % panel.columns):
                    beside[program].add(owner[cell + step])
                    beside[owner[cell + step]].add(program)
        tones: dict[Program, int] = {}
        for program in dict.fromkeys(access.program for access in self.accesses):
            choices = list(range(N_SHADES))
            if self.options.color == "program":
                choices = [(len(tones) + shift) % N_HUES for shift in range(N_HUES)]
            taken = {tones.get(other) for other in beside[program]}
            tones[program] = min(choices, key=taken.__contains__)
        return tones

    def draw(
        self, player: _Player, trace: Trace, side: int, scenes: list["_Scene"]
    ) -> str:
        marks: dict[Access, list[Any]] = {access: [] for access in self.accesses}
        tensors = []
        for view, accesses in self.of.items():
            about = (
                narration.layout(view),
                narration.moved(accesses, self.options.traffic),
            )
            bugs = {finding.kind for finding in _findings_in(view, trace)}
            drawn = []
            for panel in (panel for panel in self.panels if panel.view is view):
                for access, own in zip(accesses, panel.marks, strict=True):
                    marks[access].append([len(player.panels), *own])
                player.panels.append(_panel_data(panel))
                in_memory = isinstance(panel, Memory)
                words = [view.name + " in memory" * in_memory, *filter(None, about)]
                touches = [self.touch(access) for access in accesses]
                html, classes = cells.draw(
                    panel, touches, bugs, self.options.label, side, ", ".join(words)
                )
                player.classes |= classes
                if in_memory:
                    caption = "<p>in memory, by offset; a box is a 32-byte sector</p>"
                    html = f'<div class="in-memory">{caption}{html}</div>'
                drawn.append(html)
            notes = [*about, self._origin(view, scenes)]
            shape = "vector" if len(view.shape) < 2 else "matrix"
            wide = self.options.layout_of(view) != "matrix" or shape == "vector"
            tensors.append(
                f'<div class="tensor {shape}{" wide" * wide}">'
                f"<p><b>{escape(view.name)}</b> "
                + " ".join(f"<span>{escape(note)}</span>" for note in notes if note)
                + f'</p><div class="panels">{"".join(drawn)}</div></div>'
            )
        self._add_steps(player, marks, scenes.index(self))
        title = self._title(scenes) if self.options.title else ""
        return f'<div class="launch">{title}{"".join(tensors)}</div>'

    def _add_steps(
        self, player: _Player, marks: dict[Access, list[Any]], number: int
    ) -> None:
        launch, options = self.launch, self.options
        sites = list(dict.fromkeys(access.site for access in self.accesses))
        code, rows = excerpt(sites, options.source == "accesses", options.line_numbers)
        if options.source:
            player.sources.append(
                f'<div class="source" tabindex="0" role="group" aria-label="Source of '
                f'{escape(launch.kernel)}"{" hidden" * bool(number)}>{code}</div>'
            )
        for _, group in itertools.groupby(self.accesses, lambda access: access.program):
            accesses = list(group)
            passes = {(a.site, a.tensor): a.iteration + 1 for a in accesses}
            for access in accesses:
                touch, n_passes = self.touch(access), passes[access.site, access.tensor]
                player.accesses.append(
                    vars(touch)
                    | {
                        "launch": number,
                        "who": launch.program_name(access.program),
                        "rows": rows[access.site],
                        "marks": marks[access],
                        "text": narration.step(
                            launch, access, n_passes, options.traffic
                        ),
                    }
                )
            text = narration.program(launch, accesses)
            player.programs.append({"end": len(player.accesses), "text": text})

    def _title(self, scenes: list["_Scene"]) -> str:
        launch = self.launch
        grid = counted(math.prod(launch.grid), "program")
        if launch.grid[1:] != (1, 1):
            grid = f"grid {launch.program_name(launch.grid)}"
        blocks = [f"{k} = {v}" for k, v in launch.constants.items() if k.isupper()]
        number = f"{scenes.index(self) + 1}. " if len(scenes) > 1 else ""
        facts = " · ".join(f"<span>{escape(fact)}</span>" for fact in (grid, *blocks))
        return (
            f'<p class="title">{number}<b>{escape(launch.kernel)}</b> '
            f"<span>{facts}</span></p>"
        )

    def _origin(self, view: View, scenes: list["_Scene"]) -> str:
        """Which earlier launch of the figure wrote this tensor, if one did."""
        for number in reversed(range(scenes.index(self))):
            for other, accesses in scenes[number].of.items():
                wrote = any(access.site.kind != "load" for access in accesses)
                if wrote and other.place == view.place:
                    return f"{other.name} of launch {number + 1}"
        return ""


def _findings_in(view: View, trace: Trace) -> list[Finding]:
    return [finding for finding in trace.findings if finding.tensor is view]


def _check_names(scenes: list[_Scene], options: Options) -> None:
    known = {view.name: None for scene in scenes for view in scene.launch.tensors}
    by_name = () if isinstance(options.layout, str) else options.layout
    for name in (*(options.tensors or ()), *options.hide, *by_name):
        if name not in known:
            raise LookupError(f"no tensor is called {name!r}; try {', '.join(known)}")


def _panel_data(panel: Panel) -> dict[str, Any]:
    view = panel.view
    return {
        "name": view.name,
        "storage": view.storage,
        "start": view.start,
        "itemsize": view.itemsize,
        "offsets": panel.offsets.tolist(),
        "indices": panel.indices,
    }


def _legend(classes: set[str], label: cells.Label, options: Options) -> str:
    keys = [
        f'<span><i class="{name}"></i>{words}</span>'
        for name, words in KEYS.items()
        if name in classes
    ]
    numbers = {
        "program": "program",
        "order": "program, in launch order",
        "offset": "offset",
        "count": "times touched",
    }
    if label:
        keys.append(f"<span>number: {numbers[label]}</span>")
    if "shared" in classes and label in ("program", "order"):
        keys.append("<span>×2: two programs</span>")
    if options.color == "program":
        keys.append("<span>colour: program</span>")
    return f'<p class="legend">{"".join(keys)}</p>'
