"""Drawings from docs/diagrams, inlined so that they follow the theme."""

from xml.etree import ElementTree

from scripts.directives import Block, Page, directive
from snippets.paths import SITE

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
    style = f"max-width:{1.2 * width:.0f}px"
    start = f'<svg class="diagram" role="img" style="{style}"'
    return Block(
        source.replace("<svg", start, 1).replace("</svg>", f"{ARROWHEAD}</svg>")
    )
