"""The functions that a page can call between double braces.

A directive is a plain function marked `@directive`, in any module of this package.
Its first parameter is the `Page`; the author passes the others. It returns Markdown
text, a number with a unit, `Inline` HTML or a `Block`, and raises to fail the build.
"""

import functools
import importlib
import importlib.util
import pkgutil
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any, TypeVar

from snippets.bench.figures import MissingFigureError
from snippets.bench.fingerprint import suite_names
from snippets.bench.records import Record
from snippets.bench.store import Card

Function = TypeVar("Function", bound=Callable[..., Any])

_REGISTRY: dict[str, Callable[..., Any]] = {}


@dataclass(frozen=True)
class Page:
    """What a directive knows. `card` is the one whose numbers are being quoted."""

    path: str
    cards: list[Card]
    card: Card
    # Files that the page offers, by their path in the built site.
    downloads: dict[str, str] = field(default_factory=dict)
    # The suites whose records the page has asked for so far.
    quoted: set[str] = field(default_factory=set)

    @property
    def awaits_a_run(self) -> bool:
        """Whether it has quoted a suite that is newer than the card's record of it."""
        fresh = self.card.records.keys() - self.card.stale
        return bool(self.quoted.intersection(suite_names()) - fresh)

    def record(self, suite: str) -> Record:
        self.quoted.add(suite)
        if suite not in self.card.records:
            raise MissingFigureError(
                f"the {self.card.name} has no record of the suite {suite!r}"
            )
        return self.card.records[suite]

    def link(self, path: str) -> str:
        """The relative address of a path in the built site, escaped for HTML."""
        return escape(posixpath.relpath(path, posixpath.dirname(self.path) or "."))


@dataclass(frozen=True)
class Inline:
    """HTML that stands inside a sentence."""

    html: str


@dataclass(frozen=True)
class Block:
    """HTML that stands as a paragraph of its own.

    Lines that follow the directive with no blank line become its caption, and `after`
    goes under that. The site's search passes over `html` and `after`.
    """

    html: str
    after: str = ""
    # The cards whose measurements it shows.
    cards: Sequence[str] = ()


def directive(function: Function) -> Function:
    """Offer `function` to pages under its own name."""
    if function.__name__ in _REGISTRY:
        raise ValueError(f"two directives are called {function.__name__}")
    _REGISTRY[function.__name__] = function
    return function


def bound_to(page: Page) -> dict[str, Any]:
    """Every directive by name, ready for the author's arguments."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {name: functools.partial(f, page) for name, f in _REGISTRY.items()}


def title_of(path: Path) -> str:
    """A Markdown page's title, or else its name: the build reports a dead link."""
    lines = path.read_text("utf-8").splitlines() if path.is_file() else []
    return next((line[2:] for line in lines if line.startswith("# ")), path.stem)


def has_triton() -> bool:
    """False on macOS and native Windows, where the site must build all the same."""
    return all(importlib.util.find_spec(name) for name in ("triton", "torch"))


def needs_triton(page: Page, what: str) -> Block:
    """The notice that stands in for `what`, such as "This trace"."""
    return Block(
        '<div class="admonition info"><p class="admonition-title">Needs Triton</p>'
        f"<p>{escape(what)} is made by running Triton, which is not installed where "
        f'this site was built. <a href="{page.link("install.html")}#mac-and-windows">'
        "The dev container</a> has it.</p></div>"
    )
