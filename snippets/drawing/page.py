"""A whole trace as HTML that needs nothing else: for a file, or for a notebook."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from snippets.drawing.figure import MAX_CELLS, Options, TooLargeError, figure
from snippets.simulator import traces
from snippets.simulator.launches import MAX_ACCESSES, MAX_LANES, Launch
from snippets.simulator.traces import Trace

FOLDER = Path(__file__).resolve().parent
MARK = '<meta name="generator" content="triton-measured trace">'
TOO_LARGE = (
    "This launch was checked, but is too large to draw. The limits are "
    f"{MAX_CELLS:,} elements in the tensors of a launch, and {MAX_ACCESSES:,} loads "
    f"and stores or {MAX_LANES:,} lanes in a trace. Use a smaller input to see it."
)


def standalone(trace: Trace, title: str) -> str:
    """A complete page."""
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{MARK}'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        "<style>html { color-scheme: light dark; "
        "background: light-dark(#fff, #1e2129); } body { margin: 0; }</style></head>"
        f"<body><main>{embedded(trace, title)}</main></body></html>\n"
    )


def embedded(trace: Trace, title: str | None = None) -> str:
    """The verdict, the bugs and each launch, with their styles and their script."""
    style, script = (
        (FOLDER / f"trace.{kind}").read_text("utf-8") for kind in ("css", "js")
    )
    heading = f"<h1>{escape(title)}</h1>" if title else ""
    return (
        f'<style>{style}</style><div class="trace-report">{heading}'
        f"{''.join(_parts(trace))}</div><script>{script}</script>"
    )


def _parts(trace: Trace) -> Iterator[str]:
    total = traces.total(trace) if trace.n_launches else ""
    verdict = traces.verdict(trace).removesuffix(".")
    yield f"<p><b>{escape(verdict)}.</b> {escape(total)}</p>"
    for bug in trace.findings:
        yield (
            f'<p class="finding"><b>{bug.kind.capitalize()}</b>: {escape(bug.message)}'
            f"<code>{escape(f'{bug.site}: {bug.site.text}')}</code></p>"
        )
    yield from map(_remark, trace.notes)
    number = 0
    for launch, times in traces.listed(trace):
        yield f"<h2>{escape(traces.heading(launch, times))}</h2>{_table(launch)}"
        try:
            yield figure(trace, Options(launches=[number], line_numbers=True))
        except TooLargeError:
            yield _remark(TOO_LARGE)
        number += times
    if number < trace.n_launches:
        yield _remark(f"Launches checked but not shown: {trace.n_launches - number:,}.")


def _remark(text: str) -> str:
    return f'<p class="remark">{escape(text)}</p>'


def _table(launch: Launch) -> str:
    head = "".join(f'<th scope="col">{name}</th>' for name in traces.HEADINGS)
    rows = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>"
        for row in traces.rows(launch)
    )
    return (
        f'<div class="traffic" tabindex="0"><table><tr>{head}</tr>{rows}</table></div>'
    )
