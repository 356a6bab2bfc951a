"""The entries of the glossary's page."""

from itertools import groupby

from markdown.extensions.toc import slugify

from scripts.directives import Page, directive, title_of
from scripts.glossary import SOURCE, Term, terms
from snippets.paths import SITE

DOCS = SITE / "docs"


@directive
def glossary(page: Page) -> str:
    """Every term under its initial, as Markdown, so that the build checks the links."""
    parts = []
    everything = terms((DOCS / SOURCE).read_text("utf-8"))
    for initial, group in groupby(everything, lambda term: term.name[0].upper()):
        parts += [f"## {initial}", *(_entry(page, term) for term in group)]
    return "\n\n".join(parts)


def _entry(page: Page, term: Term) -> str:
    title = title_of(DOCS / term.taught.partition("#")[0])
    return (
        f"{term.name} {{ #{slugify(term.name, '-')} }}\n"
        f":   {term.means} [{title}]({page.link(term.taught)})"
    )
