"""Read docs/assets/glossary.toml, for the glossary's page and for the hover."""

import json
import tomllib
from dataclasses import dataclass

from scripts import plain_text

SOURCE = "assets/glossary.toml"


@dataclass(frozen=True)
class Term:
    """`taught` is a page under docs/. `hover` lists the words that bring it up.

    `unless` lists the phrases in which those words mean something else.
    """

    name: str
    means: str
    taught: str
    hover: list[str]
    unless: list[str]


def terms(source: str) -> list[Term]:
    """The terms in alphabetical order. Raises ValueError for a faulty entry."""
    found = []
    for name, entry in tomllib.loads(source).items():
        try:
            found.append(Term(name, **{"hover": [name], "unless": [], **entry}))
        except TypeError:
            raise ValueError(
                f"[{name}] needs `means` and `taught`, and may have `hover` "
                "and `unless`"
            ) from None
        for key in ("hover", "unless"):
            if not isinstance(getattr(found[-1], key), list):
                raise ValueError(f"`{key}` of [{name}] must be a list")
    return sorted(found, key=lambda term: term.name.lower())


def as_script(source: str) -> str:
    """The data for glossary.js. A script, since a page on disk may not fetch JSON."""
    data = [
        {
            "name": term.name,
            "html": plain_text.line(term.means),
            "taught": term.taught.replace(".md", ".html"),
            "hover": term.hover,
            "unless": term.unless,
        }
        for term in terms(source)
    ]
    return f"const GLOSSARY = {json.dumps(data)};\n"
