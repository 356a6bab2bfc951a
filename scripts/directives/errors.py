"""The parts of an entry of "Error messages", from snippets/pitfalls/errors."""

import textwrap
from html import escape

from scripts import includes
from scripts.directives import Block, Page, directive
from scripts.highlight import highlight
from snippets.pitfalls.errors import catalog

SOURCES = {
    "compiler": "the compiler",
    "interpreter": "the interpreter",
    "gpu": "a run on a GPU",
}


@directive
def error_message(page: Page, *names: str) -> str:
    """These messages, each with where it comes from.

    They are text and not a `Block`, which the site's search would pass over.
    """
    return "\n\n".join(_message(catalog.messages()[name]) for name in names)


@directive
def error_script(page: Page, case: str) -> Block:
    """The script that provokes a message, without its usual imports."""
    return _labelled("Fails", highlight(includes.read(catalog.script(case), "shown")))


@directive
def error_fix(page: Page, case: str) -> Block:
    """The change that mends that script."""
    changes = includes.read(catalog.diff(case)).replace("@@\n", " …\n")
    return _labelled("Fix", highlight(changes, "diff"))


@directive
def error_template(page: Page) -> Block:
    """The script that the short entries' lines go into."""
    return Block(highlight(includes.read(catalog.script("short"), "shown")))


@directive
def short_errors(page: Page, topic: str) -> str:
    """The short entries on one topic, as Markdown."""
    entries: dict[str, list[catalog.Message]] = {}
    for message in catalog.messages().values():
        if message.topic == topic:
            entries.setdefault(message.entry, []).append(message)
    if not entries:
        raise LookupError(f"short.toml has no topic {topic!r}")
    return "\n\n".join(map(_short_entry, entries.values()))


def _short_entry(wordings: list[catalog.Message]) -> str:
    first = wordings[0]
    changes = textwrap.indent(first.fails, "-") + "\n" + textwrap.indent(first.fix, "+")
    place = "At the end" if first.at_the_end else "In the kernel"
    code = _labelled(
        f'{place} of <a href="#short">the script</a>', highlight(changes, "diff")
    )
    heading = f'<h4 id="{first.entry}">{escape(_title(first), quote=False)}</h4>'
    return "\n\n".join([heading, *map(_message, wordings), first.cause, code.html])


def _title(message: catalog.Message) -> str:
    """Its telling words, with a gap at each end where the message goes on."""
    parts, says = message.telling_parts, message.says.rstrip(".")
    before = "" if says.startswith(parts[0]) else f"{catalog.GAP} "
    after = "" if says.endswith(parts[-1].rstrip(".")) else f" {catalog.GAP}"
    return before + catalog.GAP.join(parts) + after


def _labelled(label: str, code: str) -> Block:
    inside = f'<p class="label">{label}</p>{code}'
    return Block(f'<div class="error-code" data-search-exclude>{inside}</div>')


def _message(message: catalog.Message) -> str:
    notes = _notes(message)
    label = f'<p class="label" data-search-exclude>{notes}</p>' if notes else ""
    return (
        f'<div class="error-message">{label}'
        f"<pre><samp>{escape(message.says, quote=False)}</samp></pre></div>"
    )


def _notes(message: catalog.Message) -> str:
    where = " and ".join(SOURCES[source] for source in message.raised_by)
    notes = [escape(message.when or (f"From {where}" if where else ""))]
    if message.triton:
        notes.append(f"Triton {message.triton}")
    if message.interpreter_accepts:
        notes.append("The interpreter lets it pass")
    if message.report:
        repository, number = message.report.rsplit("/", 1)
        address = f"https://github.com/{repository}/issues/{number}"
        notes.append(f'Report: <a href="{address}">{repository}#{number}</a>')
    return " · ".join(filter(None, notes))
