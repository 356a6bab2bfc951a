"""Turn matplotlib figures into inline SVG that follows the theme and the screen."""

import io
import json
import re
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from scripts import cache
from snippets.bench import figures, plots, tables, units


def themed(
    draw: Callable[[bool], Figure], label: str, key: Sequence[str | Path]
) -> str:
    """`draw(narrow)` once for a full column and once for a phone; CSS shows one.

    Colours from `plots.COLOURS` follow dark mode. `label` is for screen readers, and
    `key` is everything that the drawing depends on, the caller's own file included.
    """
    modules = [Path(str(module.__file__)) for module in (plots, tables, figures, units)]
    full_key = [*key, label, *modules, Path(__file__), matplotlib.__version__]

    def both() -> str:
        salt = cache.digest(full_key)
        return "".join(_svg(draw, size, label, salt) for size in ("wide", "narrow"))

    return cache.cached(full_key, both)


def _svg(draw: Callable[[bool], Figure], size: str, label: str, salt: str) -> str:
    text = io.StringIO()
    # Text stays text: selectable, in the page's font, and never read as TeX.
    with matplotlib.rc_context(
        {"svg.fonttype": "none", "svg.hashsalt": salt + size, "text.parse_math": False}
    ):
        figure = draw(size == "narrow")
        figure.savefig(text, format="svg", transparent=True)
    match = re.search(r'(viewBox="[^"]*").*?</defs>(.*)', text.getvalue(), re.DOTALL)
    assert match, "matplotlib's SVG starts with a viewBox and a style sheet"
    body = re.sub(r'<g id="[^"]*"', "<g", match[2])
    body = re.sub(r"font-family: [^;\"]*;? ?", "", body)
    for name, colour in plots.COLOURS.items():
        body = body.replace(colour, f"var(--tm-{name})")
    readings = escape(json.dumps(_readings(figure), separators=(",", ":")))
    head = (
        f'<svg class="chart {size}" {match[1]} role="img" aria-label="{escape(label)}" '
        f'data-readings="{readings}">'
    )
    return head + re.sub(
        r"\s+", " ", re.sub(r"(\.\d\d)\d{3,4}\b(?![^<>]*</t)", r"\1", body)
    )


def _readings(figure: Figure) -> list[tuple[float, float, str]]:
    """For charts.js: each point's place in the viewBox, and its words."""
    found = []
    for axes in figure.axes:
        to_inches = axes.transData + figure.dpi_scale_trans.inverted()
        for text in axes.texts:
            if text.get_gid() == plots.READING:
                x, y = to_inches.transform(text.get_position())
                y = figure.get_figheight() - y
                found.append((round(72 * x, 1), round(72 * y, 1), text.get_text()))
    return found
