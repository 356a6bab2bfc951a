"""Charts and tables of an experiment, one for each card that has measured it."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from html import escape
from typing import Any

from scripts import markup, svg
from scripts.directives import Block, Page, directive
from scripts.directives.numbers import cases
from snippets.bench import plots, tables
from snippets.bench.figures import MissingFigureError
from snippets.bench.records import Record
from snippets.bench.store import Card


@directive
def chart(page: Page, experiment: str, **options: Any) -> Block:
    """Chart "suite/experiment", with its table folded under it. See `plots.Chart`."""
    suite, _, name = experiment.partition("/")
    spec = plots.Chart(**options)
    known = cases(page, experiment)
    _require(spec.cases, [case.label for case in known], "case")
    _require(
        spec.contenders, [who for case in known for who in case.results], "contender"
    )

    def draw(record: Record) -> str:
        drawn = plots.select(record, name, spec)
        shown = ", ".join(spec.rename.get(who) or who for who in drawn)
        return svg.themed(
            lambda narrow: plots.draw(record, name, spec, narrow),
            f"Chart of {spec.value_label} for {shown}. A table follows.",
            [repr(spec), repr(record.ceilings), repr(record.experiments()[name])],
        )

    return for_each_card(page, suite, draw, {name: spec})


@directive
def table(page: Page, experiment: str) -> Block:
    """Every figure of "suite/experiment" and the hardware stamp, folded."""
    suite, _, name = experiment.partition("/")
    cases(page, experiment)
    cards = [
        card
        for card in page.cards
        if suite in card.records and name in card.records[suite].experiments()
    ]
    marks = "".join(
        f'<span class="stamp" data-card="{escape(card.name)}"'
        f"{' hidden' * (card is not cards[0])}>{escape(card.name)}"
        f"{_stale(card, suite)}</span>"
        for card in cards
    )
    html = _folded(page, cards, suite, name, None, marks)
    return Block(html, cards=[card.name for card in cards])


def for_each_card(
    page: Page,
    suite: str,
    draw: Callable[[Record], str],
    experiments: Mapping[str, plots.Chart],
) -> Block:
    """`draw(record)` in a tab for each card, and the experiments' tables under it.

    Only the reference card may fail to be drawn.
    """
    pictures = [(page.card, draw(page.record(suite)))]
    for card in page.cards:
        if card is not page.card and suite in card.records:
            with contextlib.suppress(LookupError, ValueError):
                pictures.append((card, draw(card.records[suite])))
    panels = []
    for card, picture in pictures:
        date = card.records[suite].stamp.date[:10]
        stamp = escape(f"{card.name}, measured {date}") + _stale(card, suite)
        if card is not page.card:
            stamp += f". The text quotes the {escape(page.card.name)}"
        html = f'<div class="panel"><p class="card">{stamp}</p>{picture}</div>'
        panels.append((card.name, html))
    cards = [card for card, _ in pictures]
    folds = [_folded(page, cards, suite, *one) for one in experiments.items()]
    return Block(markup.card_tabs(panels), "".join(folds), [c.name for c in cards])


def _stale(card: Card, suite: str) -> str:
    words = '<span class="stale">; stale: the code has changed since</span>'
    return words if suite in card.stale else ""


def _folded(
    page: Page,
    cards: list[Card],
    suite: str,
    name: str,
    spec: plots.Chart | None,
    marks: str = "",
) -> str:
    panes = []
    for card in cards:
        record = card.records[suite]
        if spec:
            rows = plots.rows(record, name, spec)
        else:
            found = record.experiments()[name]
            named = [replace(case, label=tables.case_name(case)) for case in found]
            rows = tables.rows(record, named)
        stamp = (
            f'<p class="stamp">{escape(tables.stamp(record))} Times are medians. '
            f"<code>triton-measured bench {escape(suite)}</code> measures them again. "
            f'<a href="{page.link("about/measuring.html")}">How we measure</a>.</p>'
        )
        panes.append((card.name, _table(rows) + stamp))
    title = f"All figures for <code>{escape(suite)}/{escape(name)}</code> {marks}"
    return markup.folded(title, markup.card_tabs(panes))


def _require(wanted: Any, known: list[str], what: str) -> None:
    for name in wanted or []:
        if name not in known:
            raise MissingFigureError(
                f"there is no {what} {name!r}, only {sorted(set(known))}"
            )


def _table(rows: list[tables.Row]) -> str:
    names = tables.columns(rows)
    lines = []
    for row in rows:
        shown = names[:2] if "note" in row else names
        line = markup.cells(row.get(name, "") for name in shown)
        if "note" in row:
            line += f'<td colspan="{max(len(names) - 2, 1)}">{escape(row["note"])}</td>'
        lines.append(line)
    return markup.table(names, lines, "figures")
