"""Drawings from docs/diagrams, inlined so that they follow the theme."""

from xml.etree import ElementTree

from scripts.directives import Block, Page, directive
from snippets.paths import SITE

# At this scale the smallest text is 9 px, and the widest diagram fits a phone.
LEAST_SCALE, WIDEST = 0.75, 480
# One arrowhead for every diagram: a path of class "arrow" ends in it.
ARROWHEAD = (
    '<defs><marker id="arrowhead" viewBox="0 0 10 10" refX="9" refY="5" '
    'markerWidth="7" markerHeight="7" orient="auto-start-reverse">'
    '<path class="head" d="M0 1L10 5L0 9z"/></marker></defs>'
)


@directive
def diagram(page: Page, name: str) -> Block:
    """docs/diagrams/NAME.svg, which needs a viewBox and an aria-label."""
    source = (SITE / "docs/diagrams" / f"{name}.svg").read_text("utf-8")
    attributes = ElementTree.fromstring(source).attrib
    if not {"viewBox", "aria-label"} <= attributes.keys():
        raise ValueError(f"{name}.svg needs a viewBox and an aria-label")
    width = float(attributes["viewBox"].split()[2])
    if width > WIDEST:
        raise ValueError(f"{name}.svg is over {WIDEST} wide, too much for a phone")
    style = f"min-width:{LEAST_SCALE * width:.0f}px;max-width:{1.2 * width:.0f}px"
    start = f'<svg class="diagram" role="img" style="{style}"'
    svg = source.replace("<svg", start, 1).replace("</svg>", f"{ARROWHEAD}</svg>")
    return Block(f'<div class="drawing">{svg}</div>')
