"""The playground's editor, and what it runs on."""

import json
from html import escape

from scripts import includes
from scripts.directives import Block, Page, directive
from scripts.in_page import build, listings, packages, runtime
from snippets.paths import PACKAGE

BLANK = "import torch\nimport triton\nimport triton.language as tl\n\n"
NAMES = {
    packages.PYODIDE: "Pyodide",
    packages.NUMPY: "NumPy",
    packages.TRITON: "Triton",
    packages.PYGMENTS: "Pygments",
    packages.EDITOR: "Prism code editor",
    packages.PURIFIER: "DOMPurify",
}


def missing_notice() -> str:
    """HTML for the place of an editor, if this build has no runtime. Else nothing."""
    if not build.current.why_missing:
        return ""
    return (
        '<div class="admonition info"><p class="admonition-title">No editor here</p>'
        "<p>Python for the browser could not be fetched when this site was built. The "
        "build's log says why.</p></div>"
    )


@directive
def playground(page: Page, starters: dict[str, str]) -> Block:
    """Each starter is a title, and a listing such as "basics/add.py:kernel"."""
    sources = {}
    for title, listing in starters.items():
        file, _, section = listing.partition(":")
        path = PACKAGE / "kernels" / file
        includes.read(path, section)
        script = listings.for_kernel(path, section, "\n".join(listings.lessons()))
        if notice := missing_notice():
            return Block(notice)
        if not script:
            raise LookupError(f"{listing} has no small input that runs in the page")
        sources[title] = script["source"]
    data = escape(json.dumps(sources | {"Your own script": BLANK}))
    needs = "<noscript><p>The playground needs JavaScript.</p></noscript>"
    return Block(f'<div data-playground="{data}">{needs}</div>')


@directive
def runtime_licences(page: Page) -> Block:
    """Each fetched package, with its version and a link to its licence."""
    if notice := missing_notice():
        return Block(notice)
    titles = {one.name: f"{name} {one.version}" for one, name in NAMES.items()}
    links = [
        f'<a href="{page.link(f"{runtime.FOLDER}/licences/{name}.txt")}">{title}</a>'
        for name, title in {"python": f"Python {packages.PYTHON}", **titles}.items()
    ]
    return Block(f"<ul><li>{'</li><li>'.join(links)}</li></ul>")
