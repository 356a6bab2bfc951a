"""Cut a page's HTML into the sections that a search can lead to."""

import functools
import re
from dataclasses import dataclass, field
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag

HEADINGS = ("h1", "h2", "h3", "h4")
BLOCKS = (*HEADINGS, "dt", "dd", "p", "li", "tr", "pre", "figcaption", "summary")
UNREAD = (
    "[data-search-exclude], script, style, svg, math, button, .headerlink, "
    ".anchor-link, .footnote, .footnote-ref, .clipboard-copy-txt"
)


@dataclass
class Section:
    """What stands under a heading, or under a glossary's term."""

    address: str
    title: str
    level: int
    above: list[str]  # the page's title, and the headings between it and this one
    lines: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)  # address, and words


@functools.lru_cache(maxsize=256)
def sections_of(address: str, title: str, html: str) -> list[Section]:
    """The page's opening, and then each part of it that has an anchor."""
    soup = BeautifulSoup(html, "html.parser")
    for tag in soup.select(UNREAD):
        tag.decompose()
    found = [Section(address, title, 1, [])]
    for block in soup.find_all(BLOCKS):
        if block.find_parent(BLOCKS) or not (text := _text(block)):
            continue
        if block.name == "h1":
            found[0].title = text
        elif block.name in (*HEADINGS, "dt") and block.has_attr("id"):
            # A term stands by itself, whatever letter it is filed under.
            level = int(block.name[1]) if block.name in HEADINGS else 2
            parent = next(part for part in reversed(found) if part.level < level)
            above = [*parent.above, parent.title]
            found.append(Section(f"{address}#{block['id']}", text, level, above))
        elif block.name == "pre" and block.samp:  # an error's message
            found[-1].defines.append(text)
        elif block.name == "pre":
            found[-1].code.append(text)
        elif block.name == "dt":
            found[-1].defines.append(text)
        else:
            term = block.find_previous_sibling("dt") if block.name == "dd" else None
            named = term and not term.has_attr("id")
            found[-1].lines.append(f"{_text(term)}: {text}" if term and named else text)
        for link in block.find_all("a", href=True):
            target = urljoin(address, str(link["href"]))
            found[-1].links.append((target, _words_for(link)))
    return [part for part in found if len(part.title) > 1]


def _words_for(link: Tag) -> str:
    """In a table, a row's first cell says what its links are for."""
    row = link.find_parent("tr")
    if row and row.td and not row.td.a:
        return f"{_text(row.td)} {_text(link)}"
    return _text(link)


def _text(tag: Tag) -> str:
    if tag.name == "tr":
        return " · ".join(filter(None, map(_text, tag.find_all(("th", "td")))))
    return re.sub(r"\s+", " ", tag.get_text()).strip()
