"""The source under a figure, with each line that touches memory marked."""

import textwrap
from html import escape

from pygments.lexers.python import PythonLexer
from pygments.token import Token

from snippets.simulator.launches import Function, Site

COLOURS = {Token.Comment: "c", Token.Keyword: "k", Token.Number: "n", Token.String: "s"}


def excerpt(
    sites: list[Site], only_accesses: bool, numbered: bool
) -> tuple[str, dict[Site, list[int]]]:
    """The functions that hold `sites` as HTML, and each site's rows in that."""
    rows: list[str] = []
    rows_of: dict[Site, list[int]] = {site: [] for site in sites}
    for function in dict.fromkeys(site.function for site in sites):
        for number, plain, coloured in _lines(function):
            here = [
                site
                for site in rows_of
                if site.function == function and site.line <= number <= site.last_line
            ]
            noise = plain.lstrip().startswith(("@", "# --8<--")) or not plain.strip()
            if not here and (only_accesses or noise):
                continue
            for site in here:
                rows_of[site].append(len(rows))
            kind = f' class="{here[-1].kind}"' if here else ""
            gutter = f' data-line="{number}"' if numbered else ""
            rows.append(f"<span{kind}{gutter}>{coloured}\n</span>")
    return "".join(rows), rows_of


def _lines(function: Function) -> list[tuple[int, str, str]]:
    """Each line's number, its text, and its HTML."""
    text = textwrap.dedent("\n".join(function.lines))
    coloured = [""]
    for _, token, value in PythonLexer().get_tokens_unprocessed(text + "\n"):
        colour = next((c for kind, c in COLOURS.items() if token in kind), None)
        first, *rest = (
            f'<span class="{colour}">{part}</span>' if colour and part else part
            for part in escape(value).split("\n")
        )
        coloured[-1] += first
        coloured += rest
    return [
        (function.first_line + position, line, coloured[position])
        for position, line in enumerate(text.split("\n"))
    ]
