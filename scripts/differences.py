"""Say once, by a chart, where another card does not bear out the text.

The text quotes the reference card. Another card differs where a claim is false on it,
or where a share or a ratio in a caption is far from the one given. Times and rates
always differ, and its tab shows them.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from markdown import markdown as as_html

from scripts.directives import Block
from scripts.directives.numbers import Claim
from snippets.bench import units

Comparable = Claim | units.Percent | units.Ratio

FAR = 0.1
SENTENCE = re.compile(r"\S.*?(?:[.?!](?:\*|\[\^\w+\])*(?= [^a-z])|$)", re.MULTILINE)
# A link's address, a footnote, bold type, and the marks of a list or a table.
MARKUP = re.compile(r"\[\^\w+\]|\]\([^)]*\)|\[(?=[^]]*\]\()|\*\*|^(?:[-|]|\d+\.) | \|$")
# Stand for the ends of the words that differ, until MARKUP is out of the way.
OPEN, CLOSE = "\ue000", "\ue001"


@dataclass(frozen=True)
class Quote:
    """A directive's place in the page, its value, and its value on each other card."""

    start: int
    end: int
    value: object
    elsewhere: dict[str, object]

    def fails_on(self, card: str) -> bool:
        theirs = self.elsewhere.get(card)
        return isinstance(theirs, Claim) and not theirs.holds

    def is_far_on(self, card: str) -> bool:
        ours, theirs = self.value, self.elsewhere.get(card)
        if not isinstance(ours, float) or not isinstance(theirs, float):
            return False
        return not math.isclose(ours, theirs, rel_tol=FAR)


def notes(page: str, quotes: list[Quote]) -> Iterator[tuple[int, str]]:
    """Each note's place and HTML: the start of a figure, or the end of a paragraph."""
    blank = list(page)
    for quote in quotes:
        blank[quote.start : quote.end] = "X" * (quote.end - quote.start)
    text = "".join(blank)
    figures = [(q.start, q.value) for q in quotes if isinstance(q.value, Block)]
    found: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for sentence in SENTENCE.finditer(text):
        start, end = sentence.span()
        inside = [quote for quote in quotes if start <= quote.start < end]
        for card in dict.fromkeys(card for q in inside for card in q.elsewhere):
            gaps = {at: _apart(text, at, start) for at, f in figures if card in f.cards}
            in_caption = (0, 0) in gaps.values()
            # An indented figure is in a tab or a fold, and would hide the note.
            near = [
                at
                for at, (headings, paragraphs) in gaps.items()
                if not headings and not (paragraphs and text[at - 1] == " ")
            ]
            last = (text + "\n\n").index("\n\n", start)
            if any(
                q.fails_on(card) or (in_caption and q.is_far_on(card)) for q in inside
            ):
                place = min(near, key=gaps.__getitem__, default=last)
                found[place][card].append(_quoted(page, start, end, inside, card))
    for place, by_card in found.items():
        yield place, "".join(_note(*one) for one in by_card.items())


def _apart(text: str, a: int, b: int) -> tuple[int, int]:
    """How many headings, and how many paragraphs, begin between two places."""
    between = text[min(a, b) : max(a, b)]
    return between.count("\n##"), between.count("\n\n")


def _quoted(page: str, start: int, end: int, inside: list[Quote], card: str) -> str:
    """The sentence as the reader saw it, with each difference marked."""
    words = ""
    for quote in inside:
        value = quote.value
        shown = value.text if isinstance(value, Claim) else str(value)
        if quote.fails_on(card):
            shown = f"{OPEN}{shown} (not so there){CLOSE}"
        elif quote.is_far_on(card):
            shown = f"{OPEN}{shown} ({quote.elsewhere[card]} there){CLOSE}"
        elif not isinstance(value, Claim | str | int | float):
            shown = "…"
        words += page[start : quote.start] + shown
        start = quote.end
    plain = MARKUP.sub("", words + page[start:end])
    html = as_html(plain, extensions=["pymdownx.caret"])
    html = html.removeprefix("<p>").removesuffix("</p>")
    return html.replace(OPEN, "<strong>").replace(CLOSE, "</strong>")


def _note(card: str, sentences: list[str]) -> str:
    quoted = " ".join(f"“{sentence}”" for sentence in sentences)
    return f'<p class="differs">Where the {escape(card)} differs: {quoted}</p>'
