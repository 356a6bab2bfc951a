"""The command reference, from the parser that the command itself uses."""

import argparse
import re
from collections.abc import Iterator
from html import escape

from scripts import markup, plain_text
from scripts.directives import Page, directive
from snippets import cli


@directive
def commands(page: Page) -> str:
    """A section for each verb of `triton-measured`, with its usage and arguments."""
    return "\n\n".join(_sections(cli.build_parser(), []))


def _sections(parser: argparse.ArgumentParser, words: list[str]) -> Iterator[str]:
    # argparse has no public way to list what a parser holds.
    for action in parser._actions:
        if not isinstance(action, argparse._SubParsersAction):
            continue
        summaries = {choice.dest: choice.help for choice in action._choices_actions}
        for word, verb in action.choices.items():
            name = [*words, word]
            yield f"#{'#' * len(name)} `{' '.join(name)}`"
            summary = verb.description or _sentence(summaries.get(word) or "")
            yield (
                f"<div>{plain_text.paragraphs(summary)}{_usage(verb)}{_arguments(verb)}"
                f"{plain_text.paragraphs(verb.epilog or '')}</div>"
            )
            yield from _sections(verb, name)


def _sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:].rstrip('.')}."


def _usage(parser: argparse.ArgumentParser) -> str:
    # argparse wraps to the terminal, and from Python 3.14 it colours too.
    words = re.sub(r"\x1b\[[\d;]*m", "", parser.format_usage()).split()
    usage = " ".join(word for word in words if word not in ("usage:", "[-h]"))
    code = f"<pre><code>{escape(usage)}</code></pre>"
    return f'<div class="highlight signature">{code}</div>'


def _arguments(parser: argparse.ArgumentParser) -> str:
    rows = [
        f"<td><code>{escape(_spelling(action))}</code></td>"
        f"<td>{plain_text.line(action.help % vars(action))}</td>"
        for action in parser._actions
        if action.help and action.help != argparse.SUPPRESS and action.dest != "help"
    ]
    return markup.table(["argument", "meaning"], rows) if rows else ""


def _spelling(action: argparse.Action) -> str:
    if not action.option_strings:
        return str(action.metavar or action.dest)
    value = "" if action.nargs == 0 else f" {action.metavar or action.dest.upper()}"
    return ", ".join(action.option_strings) + value
