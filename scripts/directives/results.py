"""Every operation against its best peer, and the records themselves, card by card."""

from dataclasses import replace
from html import escape

from scripts import markup
from scripts.directives import Block, Page, directive
from scripts.directives.numbers import best_peer, contenders, run
from snippets.bench import figures, records, store

HEADS = ("operation", "on", "time", "of the limit", "best peer", "speed over it")


def _row(page: Page, name: str, work: str, case: str) -> list[str]:
    ours = run(page, case, "ops" if "ops" in contenders(page, case) else f"ops.{name}")
    peer = best_peer(page, case)
    lead = "tie" if figures.tie(ours, peer) else str(figures.speedup(ours, peer))
    return [name, work, str(ours.time), f"{ours.share} ({ours.limit})", peer.name, lead]


@directive
def scoreboard(page: Page, entries: list[tuple[str, str, str]]) -> Block:
    """A table a card. An entry is an operation, its work in words, and a case."""
    html = ""
    for card in page.cards:
        rows = []
        for entry in entries:
            try:
                rows.append(markup.cells(_row(replace(page, card=card), *entry)))
            except LookupError:
                if card.is_reference:
                    raise
        if rows:
            html += markup.table(HEADS, rows, "figures scoreboard", escape(card.name))
    return Block(html)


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
            stale = " (stale)" if suite in card.stale else ""
            links.append(
                f'<a href="{page.link(path)}" download>{escape(suite)}</a>{stale}'
            )
        html += f"<p><strong>{escape(card.name)}:</strong> {', '.join(links)}</p>"
    return Block(html)
