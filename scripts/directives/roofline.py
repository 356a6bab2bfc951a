"""The roofline of each card, from its measured ceilings, with operations under it."""

from pathlib import Path

from matplotlib import ticker
from matplotlib.figure import Figure

from scripts import svg
from scripts.directives import Block, Page, directive
from scripts.directives.charts import for_each_card
from snippets.bench import plots, tables, units
from snippets.bench.plots import COLOURS, FONT_SIZE, MARKERS
from snippets.bench.records import Record

TERA = 1e12
POINT_COLOURS = ["orange", "green", "purple", "yellow", "ink", "sky"]


@directive
def roofline(page: Page, suite: str, points: str, line: str) -> Block:
    """Two experiments of `suite`: a marker for each case of one, a line for the other.

    Each case needs a result of "PyTorch" with its FLOPs counted.
    """

    def picture(record: Record) -> str:
        return svg.themed(
            lambda narrow: draw(record, points, line, narrow),
            "Roofline: FLOP rate against FLOPs a byte. Two tables follow.",
            [points, line, repr(record), Path(__file__)],
        )

    bars = plots.Chart("flop_rate", kind="bar")
    return for_each_card(page, suite, picture, {points: bars, line: bars})


def places(record: Record, experiment: str) -> dict[str, tuple[float, float]]:
    """Each measured case's FLOPs a byte and TFLOP/s."""
    found = {
        case.label: (result.flops / result.bytes, result.flops / result.median / TERA)
        for case in record.experiments()[experiment]
        if (result := case.results.get("PyTorch")) and result.flops
    }
    if not found:
        raise LookupError(f"{record.suite}/{experiment} has no PyTorch run with FLOPs")
    return found


def draw(record: Record, points: str, line: str, narrow: bool = False) -> Figure:
    """Both axes are logarithmic, so the memory's limit is a straight slope."""
    single, swept = places(record, points), places(record, line)
    xs, ys = zip(*single.values(), *swept.values(), strict=True)
    memory, peak = record.ceilings.copy_bytes, record.ceilings.matmul_flops
    ridge, top = peak / memory, peak / TERA
    left, right, bottom = min(xs) / 2, 3 * max(*xs, ridge), min(ys) / 2.5

    figure, axes = plots.new_axes(narrow, 4.8)
    axes.set(xscale="log", yscale="log", xlim=(left, right), ylim=(bottom, 3 * top))
    axes.set(xlabel="arithmetic intensity, FLOPs a byte", ylabel="FLOP rate, TFLOP/s")
    axes.minorticks_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))

    roof = [left, ridge, right], [left * memory / TERA, top, top]
    axes.plot(*roof, color=COLOURS["ink"], linewidth=2)
    axes.fill_between(*roof, bottom, color=COLOURS["sky"], alpha=0.1, linewidth=0)
    axes.vlines(ridge, bottom, top, color=COLOURS["muted"], linestyle="--", lw=1)

    def note(text: str, x: float, y: float, dx: int, dy: int, hue: str = "ink") -> None:
        axes.annotate(
            text, (x, y), (dx, dy), textcoords="offset points", color=COLOURS[hue],
            ha="left" if dx > 0 else "right", va="bottom" if dy > 0 else "top",
            fontsize=FONT_SIZE - 1,
        )  # fmt: skip

    note(f"large matmul: {units.FlopRate(peak)}", right, top, -2, 7)
    note(f"copy: {units.Bandwidth(memory)}", ridge / 16, top / 16, -6, 6)
    note("memory-\nbound", ridge, bottom, -5, 5, "muted")
    note("compute-\nbound", ridge, bottom, 5, 5, "muted")

    unit = next(iter(record.experiments()[line][0].params))
    axes.plot(
        *zip(*swept.values(), strict=True), label=f"{line}, by {unit}",
        color=COLOURS["blue"], marker="o", markersize=4.5, linewidth=1.2,
    )  # fmt: skip
    for label, place in list(swept.items())[::2]:
        note(label, *place, 4, -4, "blue")
    for index, (label, place) in enumerate(single.items()):
        axes.plot(
            *place, label=label, linestyle="none", markersize=6.5,
            marker=MARKERS[(index + 1) % len(MARKERS)],
            color=COLOURS[POINT_COLOURS[index % len(POINT_COLOURS)]],
        )  # fmt: skip
    for experiment, found in ((points, single), (line, swept)):
        for case in record.experiments()[experiment]:
            if case.label in found:
                x, y = found[case.label]
                words = f"{units.digits(x)} FLOPs a byte, {units.FlopRate(y * TERA)}"
                plots.add_reading(axes, x, y, tables.case_name(case), words)
    plots.add_legend(figure, narrow)
    return figure
