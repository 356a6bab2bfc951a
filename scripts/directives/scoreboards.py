"""Our operations against their best peers, on both clocks: wins, ties and losses."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from html import escape

from scripts import markup
from scripts.directives import Block, Inline, Page, directive
from scripts.directives.numbers import best_peer, cases, contenders
from scripts.directives.results import stale_note
from snippets.bench import figures, records, units
from snippets.bench.figures import MissingFigureError, Run
from snippets.bench.fingerprint import suite_names
from snippets.bench.tables import case_name
from snippets.paths import SITE

HEADS = ["operation", "on", "time", "of the limit", "best peer"]
HEADS += ["card's clock", "in a loop"]
# Another run, or another card of the same kind, may differ by this much.
TIE = 0.02
MARKS = {"win": "▲", "tie": "=", "loss": "▼"}

# An operation, its work in words, and a case.
Entry = tuple[str, str, str]
# For each row of a table, its case and its HTML.
Rows = list[tuple[str, str]]


def _outcome(ours: Run, peer: Run) -> str:
    if figures.tie(ours, peer, TIE):
        return "tie"
    return "win" if ours.time < peer.time else "loss"


@directive
def lead(page: Page, ours: Run, peer: Run) -> Inline:
    """Our speed over a peer's, marked as a win, a tie or a loss."""
    outcome = _outcome(ours, peer)
    mark = f'<span role="img" aria-label="{outcome}">{MARKS[outcome]}</span>'
    speed = figures.speedup(ours, peer)
    return Inline(f'<span class="lead {outcome}">{mark} {speed}</span>')


@directive
def our_run(page: Page, case: str) -> Run:
    """The operation of `ops` that was timed on a case."""
    for name, timed in contenders(page, case).items():
        if records.is_ours(name):
            return timed
    raise MissingFigureError(f"no operation of ours was timed on {case}")


def _lesson(case: str) -> str:
    """The lesson that quotes the case's experiment most, or else its suite."""
    suite, experiment, _ = case.split("/")
    texts = {
        path.stem: path.read_text("utf-8") for path in SITE.glob("docs/lessons/*.md")
    }
    quotes = lambda name: [
        texts[name].count(f'"{suite}/{part}') for part in (experiment, "")
    ]
    return f"lessons/{max(sorted(texts), key=quotes)}.html"


def _breakable(words: str) -> str:
    """As HTML in which a long name may take two lines."""
    return escape(words).replace("_", "_<wbr>")


def _linked(page: Page, words: str, case: str) -> str:
    return f'<td><a href="{page.link(_lesson(case))}">{_breakable(words)}</a></td>'


def _both_clocks(page: Page, case: str, mine: Run) -> Iterator[tuple[Run, Run]]:
    """Ours and the best peer. A record of an older version has only the first clock."""
    yield mine, best_peer(page, case)
    with contextlib.suppress(LookupError):
        yield mine.in_a_loop, best_peer(page, case, in_a_loop=True)


def _row(page: Page, name: str, work: str, case: str) -> tuple[str, str]:
    # One case may time two operations.
    mine = contenders(page, case).get(f"ops.{name}") or our_run(page, case)
    pairs = list(_both_clocks(page, case, mine))
    share = f"{mine.share} ({mine.limit})"
    peers = " / ".join(dict.fromkeys(peer.name for _, peer in pairs))
    words = [work, str(mine.time), share]
    leads = [lead(page, *pair).html for pair in pairs] + ["not measured"] * (
        2 - len(pairs)
    )
    cells = "".join(f"<td>{html}</td>" for html in [_breakable(peers), *leads])
    return case, _linked(page, name, case) + markup.cells(words) + cells


def _by_card(
    page: Page, heads: Sequence[str], classes: str, rows: Callable[[Page], Rows]
) -> Block:
    tables = []
    for card in page.cards:
        if found := rows(replace(page, card=card)):
            cases, html = zip(*found, strict=True)
            table = markup.table(heads, html, f"figures {classes}", escape(card.name))
            tables.append((card.name, table + stale_note(card, cases)))
    return Block(markup.card_tabs(tables), cards=[name for name, _ in tables])


@contextlib.contextmanager
def _if_measured(page: Page) -> Iterator[None]:
    """Any card but the reference may lack what is asked of it."""
    with contextlib.suppress(*[] if page.card.is_reference else [LookupError]):
        yield


@directive
def scoreboard(page: Page, entries: list[Entry]) -> Block:
    """A table a card. An entry is an operation, its work in words, and a case."""

    def rows(page: Page) -> Rows:
        found = []
        awaited = {*suite_names()} - page.card.records.keys()
        for name, work, case in entries:
            if page.card.is_reference and case.split("/")[0] in awaited:
                start = _linked(page, name, case) + markup.cells([work])
                found.append((case, f'{start}<td colspan="5">{markup.UNMEASURED}</td>'))
                continue
            with _if_measured(page):
                found.append(_row(page, name, work, case))
        return found

    return _by_card(page, HEADS, "scoreboard", rows)


def _contests(page: Page) -> dict[str, list[tuple[Run, Run]]]:
    """Every case in which an operation met a peer on the card's clock."""
    found = {}
    for suite, record in page.card.records.items():
        for one in record.cases:
            case = f"{suite}/{one.experiment}/{one.label}"
            with contextlib.suppress(LookupError):
                if (mine := our_run(page, case)).result.clock == "device":
                    found[case] = list(_both_clocks(page, case, mine))
    return found


@directive
def tally(page: Page, in_a_loop: bool = False) -> str:
    """How all the measured cases came out, in words."""
    pair = lambda case: (our_run(page, case), best_peer(page, case, in_a_loop))
    counts = Counter(
        _outcome(ours.in_a_loop if in_a_loop else ours, peer)
        for ours, peer in map(pair, _contests(page))
    )
    wins, ties, losses = (units.Count(counts[outcome]) for outcome in MARKS)
    return f"{wins} wins, {ties} ties and {losses} losses"


@directive
def largest_losses(page: Page, count: int) -> Block:
    """The worst case, on either clock, of each of the `count` worst experiments."""

    def rows(page: Page) -> Rows:
        speeds = {
            case: min(figures.speedup(*pair) for pair in pairs)
            for case, pairs in _contests(page).items()
            if any(_outcome(*pair) == "loss" for pair in pairs)
        }
        worst: dict[str, str] = {}
        for case in sorted(speeds, key=speeds.__getitem__):
            worst.setdefault(case.rpartition("/")[0], case)
        return [_row(page, *_in_words(page, case)) for case in worst.values()][:count]

    return _by_card(page, HEADS, "scoreboard losses", rows)


def _in_words(page: Page, case: str) -> Entry:
    suite, experiment, label = case.split("/")
    name = our_run(page, case).name.partition(".")[2] or suite
    (found,) = [c for c in cases(page, f"{suite}/{experiment}") if c.label == label]
    label = case_name(found)
    return name, f"{experiment.removeprefix(name)}: {label}".lstrip(": "), case


def _in_every_suite(page: Page, experiment: str) -> dict[str, str]:
    """The address of each label that any suite has in an experiment of this name."""
    return {
        one.label: f"{suite}/{experiment}/{one.label}"
        for suite, record in page.card.records.items()
        for one in record.cases
        if one.experiment == experiment
    }


@directive
def worst_call_cost(page: Page, experiment: str) -> units.Ratio:
    """The most that a call of ours costs, in calls of PyTorch's, over every suite."""
    found = _in_every_suite(page, experiment).values()
    if not found:
        raise MissingFigureError(f"no suite has the experiment {experiment!r}")
    return max(figures.speedup(best_peer(page, x), our_run(page, x)) for x in found)


@directive
def call_costs(page: Page, *experiments: str) -> Block:
    """Our time beside PyTorch's, from every suite that has these experiments."""
    heads = ["operation"]
    for experiment in experiments:
        heads += [experiment, "PyTorch", "speed over it"]

    def cells(page: Page, case: str | None) -> str:
        if case is None:
            return markup.cells([""] * 3)
        pair = our_run(page, case), best_peer(page, case)
        times = markup.cells(str(timed.time) for timed in pair)
        return f"{times}<td>{lead(page, *pair).html}</td>"

    def rows(page: Page) -> Rows:
        found = []
        columns = [_in_every_suite(page, experiment) for experiment in experiments]
        for label, first in sorted(columns[0].items()):
            with _if_measured(page):
                row = "".join(cells(page, column.get(label)) for column in columns)
                found.append((first, _linked(page, label, first) + row))
        return found

    return _by_card(page, heads, "call-costs", rows)
