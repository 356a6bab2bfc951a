"""Charts and tables of an experiment, one for each card that has measured it."""

import contextlib
from collections.abc import Callable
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
        shown = ", ".join(plots.select(record, name, spec))
        return svg.themed(
            lambda narrow: plots.draw(record, name, spec, narrow),
            f"Chart of {spec.y.replace('_', ' ')} for {shown}. A table follows.",
            [repr(spec), repr(record.ceilings), repr(record.experiments()[name])],
        )

    return Block(for_each_card(page, suite, draw), table(page, experiment).html)


@directive
def table(page: Page, experiment: str) -> Block:
    """Every figure of "suite/experiment" and the hardware stamp, folded."""
    suite, _, name = experiment.partition("/")
    cases(page, experiment)
    notices, panes = "", []
    for card in page.cards:
        record = card.records.get(suite)
        if record is None or name not in record.experiments():
            continue
        if suite in card.stale:
            notices += (
                '<p class="stale"><strong>Stale:</strong> the code has changed since '
                f"the {escape(card.name)} measured it. <code>triton-measured bench "
                f"{escape(suite)}</code> measures it again.</p>"
            )
        figures = _table(tables.rows(record, record.experiments()[name]))
        stamp = (
            f'<p class="stamp">{escape(tables.stamp(record))} '
            f'<a href="{page.link("about/measuring.html")}">How we measure</a>.</p>'
        )
        panes.append((card.name, figures + stamp))
    title = f"All figures for <code>{escape(experiment)}</code>"
    return Block(notices + markup.folded(title, markup.tabs_if_several(panes)))


def for_each_card(page: Page, suite: str, draw: Callable[[Record], str]) -> str:
    """`draw(record)` in a tab for each card. Only the reference card may fail it."""

    def panel(card: Card, record: Record) -> tuple[str, str]:
        stamp = escape(f"{card.name}, measured {record.stamp.date[:10]}")
        html = f'<div class="panel"><p class="card">{stamp}</p>{draw(record)}</div>'
        return card.name, html

    panels = [panel(page.card, page.record(suite))]
    for card in page.cards:
        if card is not page.card and suite in card.records:
            with contextlib.suppress(LookupError, ValueError):
                panels.append(panel(card, card.records[suite]))
    return markup.tabs_if_several(panels)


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
