"""Show an edit as the difference between two tested files."""

import difflib

from scripts import includes
from scripts.directives import Block, Page, directive
from scripts.highlight import highlight
from snippets.paths import PACKAGE

PITFALLS = PACKAGE / "pitfalls"
CONTEXT = 1  # unchanged lines on each side of a change


@directive
def diff(page: Page, before: str, after: str, section: str | None = None) -> Block:
    """What turns one file under snippets/pitfalls into another, in `section` or all."""
    old, new = (
        includes.read(PITFALLS / name, section).splitlines() for name in (before, after)
    )
    if old == new:
        raise ValueError(f"{before} and {after} do not differ")
    # The first three lines name the files and number the first change.
    lines = list(difflib.unified_diff(old, new, n=CONTEXT, lineterm=""))[3:]
    shown = [" ..." if line.startswith("@@") else line for line in lines]
    return Block(highlight("\n".join(shown), "diff"))


@directive
def fix(page: Page, name: str) -> Block:
    """The cure for snippets/pitfalls/wrong/broken/NAME.py, and both scripts whole."""
    files = {version: f"wrong/{version}/{name}.py" for version in ("broken", "fixed")}
    links = []
    for version, file in files.items():
        page.downloads[f"downloads/{file}"] = includes.read_line_for_line(
            PITFALLS / file
        )
        address = page.link(f"downloads/{file}")
        saved = f"{name}.py" if version == "broken" else f"{name}_fixed.py"
        links.append(f'<a href="{address}" download="{saved}">{version}</a>')
    return Block(
        diff(page, files["broken"], files["fixed"], "listing").html,
        f'<p class="stamp">Download <code>{name}.py</code>: {" or ".join(links)}.</p>',
    )
