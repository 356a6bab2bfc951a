"""Draw one experiment of a record with matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from snippets.bench import tables, units
from snippets.bench.figures import Run
from snippets.bench.records import CaseResults, Record, is_ours

# Okabe and Ito's colours, which colour-blind readers can tell apart, and two greys.
# The site swaps each for a CSS variable, so that charts follow dark mode.
COLOURS = {
    "blue": "#0072b2",
    "orange": "#d55e00",
    "green": "#009e73",
    "purple": "#cc79a7",
    "sky": "#56b4e9",
    "yellow": "#e69f00",
    "muted": "#6b7280",
    "ink": "#1f2430",
    "rule": "#e2e5ea",
}
FIXED_COLOURS = {"PyTorch": "orange", "torch.compile": "purple", "Liger": "green"}
FIXED_COLOURS |= {"cuBLAS": "orange", "cuBLASLt": "green"}
FIXED_COLOURS |= {"flash": "orange", "cuDNN": "green", "torch._grouped_mm": "orange"}
SPARE_COLOURS = ["blue", "sky", "yellow", "muted", "ink", "green", "purple", "orange"]
MARKERS = "osD^vPX*"
FONT_SIZE = 10

# What can go on the value axis: the words after its name, and what it counts in.
METRICS = {
    "bandwidth": (", GB/s (more is better)", 1e9),
    "flop_rate": (", TFLOP/s (more is better)", 1e12),
    "share": (", % (more is better)", 0.01),
    "time": (" (less is better)", 1.0),
    "peak_memory": (" (less is better)", 1.0),
    "launches": ("", 1.0),
    "error": ("", 1.0),
}
# The figures whose unit changes with their size, and so stands at every tick.
SCALED = {"time": units.Seconds, "peak_memory": units.Bytes}
READING = "reading"


@dataclass(frozen=True)
class Chart:
    """How to draw an experiment. `y` is a key of METRICS, or a contender's measure."""

    y: str = "bandwidth"
    # "line" or "bar"; by default a line if many cases each have their place on an axis.
    # A line's horizontal axis is the cases' first parameter.
    kind: str | None = None
    contenders: Sequence[str] | None = None
    cases: Sequence[str] | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    xlabel: str | None = None
    ylabel: str | None = None
    log_x: bool = True
    log_y: bool = False
    ceiling: bool = True

    @property
    def value_label(self) -> str:
        words, _ = METRICS.get(self.y, ("", 1.0))
        return self.ylabel or tables.NAMES.get(self.y, self.y) + words

    @property
    def unit(self) -> float:
        return METRICS.get(self.y, ("", 1.0))[1]


Series = dict[str, list[tuple[CaseResults, units.Quantity]]]


def new_axes(narrow: bool, height: float = 3.5) -> tuple[Figure, Axes]:
    """Empty axes in the site's style, for a phone or for a full column."""
    figure = Figure(figsize=(3.8 if narrow else 7.2, height), layout="constrained")
    return figure, style(figure.add_subplot())


def style(axes: Axes) -> Axes:
    """Give `axes` the site's colours and rules."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(COLOURS["muted"])
    axes.tick_params(which="both", colors=COLOURS["muted"], labelsize=FONT_SIZE - 1)
    axes.tick_params(which="both", labelcolor=COLOURS["ink"])
    axes.xaxis.label.set_color(COLOURS["ink"])
    axes.yaxis.label.set_color(COLOURS["ink"])
    axes.grid(color=COLOURS["rule"], linewidth=0.8)
    axes.set_axisbelow(True)
    return axes


def add_legend(figure: Figure, narrow: bool) -> None:
    """A legend above the axes, in as many columns as fit."""
    _, labels = figure.axes[0].get_legend_handles_labels()
    room = (46 if narrow else 92) // (max(map(len, labels)) + 7)
    if not narrow and sum(len(label) + 7 for label in labels) <= 92:
        room = len(labels)
    figure.legend(
        loc="outside upper left",
        ncols=max(room, 1),
        frameon=False,
        fontsize=FONT_SIZE - 0.5,
        labelcolor=COLOURS["ink"],
        columnspacing=1.2,
    )


def add_reading(axes: Axes, x: float, y: float, place: str, value: str) -> None:
    """The words for one point, unseen until a page shows those of one `place`."""
    axes.text(x, y, f"{place}\n{value}", visible=False, gid=READING)


def select(record: Record, experiment: str, chart: Chart) -> Series:
    """The values to draw, by contender. Raises LookupError if there are none."""
    series: Series = {name: [] for name in chart.contenders or []}
    for case in record.experiments().get(experiment, []):
        for name, result in case.results.items():
            if name in (chart.contenders or [name]) and case.label in (
                chart.cases or [case.label]
            ):
                run = Run(name, result, record.ceilings)
                value = (
                    getattr(run, chart.y)
                    if chart.y in METRICS
                    else run.measure(chart.y)
                )
                series.setdefault(name, []).append((case, value))
    if not any(series.values()):
        raise LookupError(f"{record.suite}/{experiment} has nothing to draw")
    return {name: points for name, points in series.items() if points}


def _drawn(record: Record, experiment: str, series: Series) -> list[CaseResults]:
    labels = {case.label for points in series.values() for case, _ in points}
    return [case for case in record.experiments()[experiment] if case.label in labels]


def _along(cases: list[CaseResults], chart: Chart) -> str | None:
    """The parameter that the lines run along, or None for bars."""
    x = next(iter(cases[0].params), "")
    places = {case.params.get(x) for case in cases}
    numeric = all(isinstance(place, int | float) for place in places)
    many = chart.kind is None and numeric and len(places) == len(cases) > 4
    return x if chart.kind == "line" or many else None


def _case_name(case: CaseResults, x: str | None, chart: Chart) -> str:
    """A bar's heading, or a point's place as its axis gives it, with any own name."""
    if x is None or x not in case.params:
        return chart.rename.get(case.label) or tables.case_name(case)
    tick = short_count(float(case.params[x]))
    if not case.label.isdecimal():
        return f"{tick} ({case.label})"
    return tick if tick[-1].isdigit() else f"{tick} ({int(case.label):,})"


def _plain(label: str) -> str:
    """An axis's label without its unit or remarks."""
    return label.partition(", ")[0]


def rows(record: Record, experiment: str, chart: Chart) -> list[tables.Row]:
    """The whole experiment as a table, in the chart's own names and units."""
    drawn = _drawn(record, experiment, select(record, experiment, chart))
    x = _along(drawn, chart)

    def renamed(case: CaseResults) -> CaseResults:
        # A name given for one case may be untrue of the others.
        names = chart.rename if case in drawn or not chart.cases else {}
        parts: dict[str, Any] = {
            part: {names.get(n) or n: value for n, value in getattr(case, part).items()}
            for part in ("results", "absent", "failed")
        }
        return replace(case, label=_case_name(case, x, chart), **parts)

    heads = {"case": _plain(chart.xlabel or x)} if x else {}
    if chart.ylabel:
        heads[tables.NAMES.get(chart.y, chart.y)] = _plain(chart.ylabel)
    cases = [renamed(case) for case in record.experiments()[experiment]]
    return [
        {heads.get(name, name): text for name, text in row.items()}
        for row in tables.rows(record, cases, chart.y)
    ]


def draw(record: Record, experiment: str, chart: Chart, narrow: bool = False) -> Figure:
    """The experiment as lines or as bars, with the card's ceiling where it applies."""
    series = select(record, experiment, chart)
    cases = _drawn(record, experiment, series)
    ceilings = {
        "bandwidth": ("copy", record.ceilings.copy_bytes),
        "flop_rate": ("large matmul", record.ceilings.matmul_flops),
        "share": ("the limit", 1.0),
    }
    ceiling = ceilings.get(chart.y) if chart.ceiling else None
    if (x := _along(cases, chart)) is not None:
        return _lines(series, x, chart, ceiling, narrow)
    return _bars(series, cases, chart, ceiling, narrow)


def _colours(names: Sequence[str]) -> dict[str, str]:
    """Peers keep one colour across the site, and a finished operation is blue.

    Where two peers of one colour meet, the later takes a spare one.
    """
    first_of = {FIXED_COLOURS[n]: n for n in reversed(names) if n in FIXED_COLOURS}
    picked = {name: colour for colour, name in first_of.items()}
    spare = [colour for colour in SPARE_COLOURS if colour not in first_of]
    ours = sorted(
        set(names) - set(picked), key=lambda n: (not is_ours(n), names.index(n))
    )
    picked |= {name: spare[i % len(spare)] for i, name in enumerate(ours)}
    return {name: COLOURS[colour] for name, colour in picked.items()}


def short_count(value: float) -> str:
    """A tick label: 4K for 4,096, 16M for 2**24, and so on."""
    for suffix, size in (("G", 2**30), ("M", 2**20), ("K", 2**10)):
        if value >= size and value % size == 0:
            return f"{value / size:g}{suffix}"
    return f"{value:,.10g}"


def _value_ticks(metric: str) -> ticker.Formatter:
    def show(value: float, _: int) -> str:
        if metric not in SCALED or not value:
            return f"{value:,.10g}"
        number, unit = str(SCALED[metric](value)).split()
        return f"{float(number.replace(',', '')):g} {unit}"

    return ticker.FuncFormatter(show)


def _lines(
    series: Series,
    x: str,
    chart: Chart,
    ceiling: tuple[str, float] | None,
    narrow: bool,
) -> Figure:
    figure, axes = new_axes(narrow, 3.9 if narrow else 3.7)
    unit = chart.unit
    colours = _colours(list(series))
    most = max(map(len, series.values()))
    for index, (name, points) in enumerate(series.items()):
        # A line through a few points of a long sweep would claim what lies between.
        width = 1.7 if 2 * len(points) > most else 0
        xs, ys = zip(*sorted((c.params[x], v / unit) for c, v in points), strict=True)
        axes.plot(
            xs, ys, label=chart.rename.get(name, name), color=colours[name],
            marker=MARKERS[index % len(MARKERS)], markersize=3 if len(xs) > 25 else 4.5,
            linewidth=width,
            zorder=4 if not width else 3 if colours[name] == COLOURS["blue"] else 2,
        )  # fmt: skip
        for case, value in points:
            place = f"{_plain(chart.xlabel or x)}: {_case_name(case, x, chart)}"
            words = f"{chart.rename.get(name, name)}: {value}"
            add_reading(axes, float(case.params[x]), value / unit, place, words)
    if ceiling:
        name, limit = ceiling
        axes.axhline(limit / unit, color=COLOURS["muted"], ls="--", lw=1, label=name)
    if chart.log_x and axes.dataLim.x0 > 0:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_locator(ticker.LogLocator(2, numticks=7 if narrow else 14))
        axes.xaxis.set_major_formatter(
            ticker.FuncFormatter(lambda v, _: short_count(v))
        )
    else:
        axes.locator_params("x", integer=True)
    if chart.log_y:
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, axes.dataLim.y1 * 1.08)
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(_value_ticks(chart.y))
    axes.set(xlabel=chart.xlabel or x, ylabel=chart.value_label)
    add_legend(figure, narrow)
    return figure


def _bars(
    series: Series,
    cases: list[CaseResults],
    chart: Chart,
    ceiling: tuple[str, float] | None,
    narrow: bool,
) -> Figure:
    """Horizontal bars under a heading a case. On a phone a bar's name goes above it."""
    unit = chart.unit
    # With one case no bar need be found again, so "X" and "X, tuned" share a colour.
    family = {name: name if cases[1:] else name.partition(",")[0] for name in series}
    colours = _colours(list(dict.fromkeys(family.values())))
    figure, axes = new_axes(narrow)
    text: dict[str, Any] = {
        "fontsize": FONT_SIZE - 0.5,
        "color": COLOURS["ink"],
        "va": "center",
    }
    left_edge = axes.get_yaxis_transform()
    ticks: dict[float, str] = {}
    row = 0.0
    for case in cases:
        if len(cases) > 1:
            heading = _case_name(case, None, chart)
            axes.text(
                0.01, row + 0.3, heading, transform=left_edge, weight="bold", **text
            )
            row += 1.3
        for name, points in series.items():
            for value in (value for at, value in points if at is case):
                shown = chart.rename.get(name, name)
                if not narrow:
                    ticks[row] = shown
                elif shown:
                    axes.text(0.01, row, shown, transform=left_edge, **text)
                    row += 0.7
                thickness = 0.55 if narrow else 0.72
                axes.barh(row, value / unit, thickness, color=colours[family[name]])
                # Values stand in a column of their own, clear of the ceiling's line.
                axes.text(1.02, row, str(value), transform=left_edge, **text)
                row += 0.9 if narrow else 1
    if ceiling:
        name, limit = ceiling
        axes.axvline(limit / unit, color=COLOURS["muted"], ls="--", lw=1)
        axes.text(limit / unit, -0.9, name, ha="right", **{**text, "va": "bottom"})
    if chart.log_y:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(ticker.LogLocator(numticks=4 if narrow else 8))
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(4 if narrow else 7))
    axes.set_yticks(list(ticks), list(ticks.values()), fontsize=FONT_SIZE - 0.5)
    axes.minorticks_off()
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_formatter(_value_ticks(chart.y))
    axes.set(ylim=(row - 0.3, -0.8), xlabel=chart.value_label)
    figure.set_figheight(0.85 + row * (0.21 if narrow else 0.235))
    return figure


def save_all(record: Record, folder: Path) -> list[Path]:
    """One PNG file an experiment that has results, each against its own limit."""
    saved = []
    for experiment, cases in record.experiments().items():
        runs = [Run(n, r, record.ceilings) for c in cases for n, r in c.results.items()]
        if runs:
            limits = {run.limit for run in runs}
            y = (
                "share"
                if len(limits) > 1
                else "bandwidth"
                if "bytes" in limits
                else "flop_rate"
            )
            saved.append(folder / f"{record.suite}-{experiment}.png")
            draw(record, experiment, Chart(y)).savefig(saved[-1], dpi=150)
    return saved
