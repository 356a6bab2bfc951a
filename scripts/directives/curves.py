"""The activations and their slopes, drawn from their definitions."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from scripts import svg
from scripts.directives import Block, Page, directive
from snippets.bench import plots
from snippets.bench.plots import COLOURS

Curve = Callable[[float], float]

# In plain Python, so that the site builds where there is no Triton.
CURVES: dict[str, Curve] = {
    "ReLU": lambda x: max(x, 0.0),
    "GELU": lambda x: x * math.erfc(-x / math.sqrt(2)) / 2,
    "SiLU": lambda x: x / (1 + math.exp(-x)),
    "Mish": lambda x: x * math.tanh(math.log1p(math.exp(x))),
}
# Told apart by their dashes as well as by their colours.
LINES = [("muted", "-"), ("blue", "-"), ("orange", "--"), ("green", "-.")]
# None is 0, where ReLU has no slope.
XS = [(step + 0.5) / 40 for step in range(-200, 80)]
READ_AT = [step / 2 for step in range(-10, 5) if step]


@directive
def activation_curves(page: Page) -> Block:
    """Each activation's value beside its slope."""
    label = (
        "ReLU, GELU, SiLU and Mish from -5 to 2, and their slopes. ReLU has a corner "
        "at 0; the others are smooth and dip below zero on the left."
    )
    return Block(svg.themed(draw, label, [Path(__file__)]))


def slope(curve: Curve, x: float, step: float = 1e-5) -> float:
    """The central difference at `x`."""
    return (curve(x + step) - curve(x - step)) / (2 * step)


def draw(narrow: bool) -> Figure:
    """Two panels: side by side, or one above the other on a phone."""
    figure, values = plots.new_axes(narrow, 4.8 if narrow else 2.9)
    grid = figure.add_gridspec(*((2, 1) if narrow else (1, 2)))
    values.set_subplotspec(grid[0])
    slopes = plots.style(figure.add_subplot(grid[1]))
    for (name, curve), (colour, dashes) in zip(CURVES.items(), LINES, strict=True):
        line: dict[str, Any] = {
            "color": COLOURS[colour],
            "linestyle": dashes,
            "linewidth": 1.8,
        }
        values.plot(XS, [curve(x) for x in XS], label=name, **line)
        slopes.plot(XS, [slope(curve, x) for x in XS], **line)
        for x in READ_AT:
            for axes, what, y in (
                (values, "value", curve(x)),
                (slopes, "slope", slope(curve, x)),
            ):
                plots.add_reading(axes, x, y, f"{what} at {x}", f"{name}: {y:z.3f}")
    values.set(xlabel="x", ylabel="value", xlim=(-5, 2), yticks=[0, 1, 2])
    slopes.set(xlabel="x", ylabel="slope", xlim=(-5, 2), yticks=[0, 0.5, 1])
    plots.add_legend(figure, narrow)
    return figure
