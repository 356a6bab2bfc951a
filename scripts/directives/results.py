"""One card against another, and the records themselves."""

import contextlib
from dataclasses import replace
from html import escape
from pathlib import Path

from scripts import markup
from scripts.directives import Block, Page, directive
from scripts.directives.numbers import run
from snippets.bench import figures, records, store, units


def stale_mark(card: store.Card, case: str) -> str:
    """The mark for figures of code that has since changed. `case` may be a suite."""
    return " (stale)" if case.split("/")[0] in card.stale else ""


@directive
def card_against_card(page: Page, entries: list[tuple[str, str, str]]) -> Block:
    """Each other card's speed over the reference card's, ceilings first.

    An entry is the work in words, a case and a contender.
    """
    others = [card for card in page.cards if not card.is_reference]
    rows = [["a copy", "bytes"], ["a large matmul", "FLOPs"]]
    for work, case, contender in entries:
        rows.append(
            [work + stale_mark(page.card, case), run(page, case, contender).limit]
        )
    heads = ["work", "limit"]
    for card in others:
        if column := _gains(page, card, entries):
            heads.append(card.name)
            rows = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
    return Block(markup.table(heads, map(markup.cells, rows)))


def _gains(
    page: Page, card: store.Card, entries: list[tuple[str, str, str]]
) -> list[str]:
    """One card's column, which is empty if it has measured none of the entries."""
    ceilings: list[str] = []
    gains = ["not measured"] * len(entries)
    for index, (_, case, contender) in enumerate(entries):
        with contextlib.suppress(LookupError):
            theirs = run(replace(page, card=card), case, contender)
            base = run(page, case, contender)
            gains[index] = f"{figures.speedup(theirs, base)}{stale_mark(card, case)}"
            top, base_top = theirs.ceilings, base.ceilings
            ceilings = ceilings or [
                str(units.Ratio(top.copy_bytes / base_top.copy_bytes)),
                str(units.Ratio(top.matmul_flops / base_top.matmul_flops)),
            ]
    return ceilings + gains if ceilings else []


@directive
def record_files(page: Page) -> Block:
    """A link to each card's record of each suite."""
    html = ""
    for number, card in enumerate(page.cards):
        links = []
        for suite, record in card.records.items():
            path = f"results/{store.REFERENCE_FOLDER}/{suite}.json"
            if not card.is_reference:  # a reader's own records are not among the pages
                path = f"downloads/records/{number}/{suite}.json"
                page.downloads[path] = records.as_json(record)
            name = f"{store.record_path(Path(), card.name, suite).parent}-{suite}.json"
            link = f'<a href="{page.link(path)}" download="{name}">{escape(suite)}</a>'
            links.append(link + stale_mark(card, suite))
        html += f"<p><strong>{escape(card.name)}:</strong> {', '.join(links)}</p>"
    return Block(html)
