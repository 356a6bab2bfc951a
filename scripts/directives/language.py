"""The reference of Triton's language: signatures, an index, and links from listings."""

import ast
import functools
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from html import escape
from pathlib import Path

from scripts import cache, includes
from scripts.directives import Block, Page, directive, has_triton, title_of
from scripts.highlight import highlight
from snippets.paths import SITE

FOLDER = "reference/language"
ENTRY = re.compile(r"^## .*\{ #(\w+) \}\n\n\{\{ (language\(.*\)) \}\}$", re.MULTILINE)
IN_A_LISTING = re.compile(
    r'<span class="n">tl</span><span class="o">\.</span><span class="\w+">(\w+)</span>'
)
CALLED_CLASSES = "range", "static_range", "condition", "triton.Config"
MOST_LESSONS, WIDTH = 3, 80


@functools.cache
def _entries_of(text: str) -> list[tuple[str, ast.Call]]:
    calls = (
        (anchor, ast.parse(call, mode="eval")) for anchor, call in ENTRY.findall(text)
    )
    return [(anchor, x.body) for anchor, x in calls if isinstance(x.body, ast.Call)]


def _in_order(folder: str) -> list[Path]:
    """The pages of a folder under docs/, as the navigation lists them."""
    listed = re.findall(
        rf"{folder}/[\w-]+\.md", (SITE / "mkdocs.yml").read_text("utf-8")
    )
    return [SITE / "docs" / name for name in listed]


def entries() -> Iterator[tuple[str, Path, str, dict[str, str]]]:
    """Each name, with the page and the anchor of its entry, and its versions."""
    for path in _in_order(FOLDER):
        for anchor, call in _entries_of(path.read_text("utf-8")):
            versions = {str(x.arg): ast.literal_eval(x.value) for x in call.keywords}
            for name in map(ast.literal_eval, call.args):
                yield name, path, anchor, versions


def _spelt(name: str) -> str:
    return name if name.startswith("triton.") else f"tl.{name}"


def _signature(name: str) -> str | None:
    """As the installed Triton has it, less annotations and what the compiler passes."""
    module = importlib.import_module("triton" if "." in name else "triton.language")
    found = getattr(module, name.removeprefix("triton."), None)
    function = getattr(found, "fn", found)
    if not (inspect.isfunction(function) or name in CALLED_CLASSES):
        return None
    signature = inspect.signature(function)  # type: ignore[arg-type]
    bare = signature.replace(
        parameters=[
            x.replace(
                annotation=x.empty, default=getattr(x.default, "value", x.default)
            )
            if type(x.default).__name__ == "constexpr"
            else x.replace(annotation=x.empty)
            for x in signature.parameters.values()
            if not x.name.startswith("_")
        ],
        return_annotation=signature.empty,
    )
    text = re.sub(r"<?PROPAGATE_NAN\.(\w+)(: 0>)?", r"tl.PropagateNan.\1", str(bare))
    text = _spelt(name) + text.replace("triton.language.", "tl.")
    return textwrap.fill(text, WIDTH, subsequent_indent="    ")


@functools.cache
def _code_of(lesson: str) -> str:
    found = filter(None, map(includes.target, lesson.splitlines()))
    return lesson + "".join(path.read_text("utf-8") for path, _ in found)


@directive
def language(page: Page, *names: str, since: str = "", until: str = "") -> Block:
    """Their signatures, the versions that have them, and the lessons that use them."""
    signatures = [x for x in map(_signature, names) if x] if has_triton() else []
    facts = f"Triton {since or '3.6'} {f'to {until}' if until else 'and later'}."
    if signatures:
        facts += (
            f" Signature{'s' * (len(signatures) > 1)} from {cache.version('triton')}."
        )
    used = re.compile("|".join(rf"\b{re.escape(_spelt(name))}\b" for name in names))
    lessons = [
        f'<a href="{page.link(address)}">{escape(title_of(path))}</a>'
        for path in _in_order("lessons")
        if used.search(_code_of(path.read_text("utf-8")))
        for address in [f"lessons/{path.stem}.html"]
    ]
    if lessons:
        facts += f" Used in: {' · '.join(lessons[:MOST_LESSONS])}"
    shown = highlight("\n".join(signatures)) if signatures else ""
    return Block(f'<div class="language">{shown}<p class="stamp">{facts}</p></div>')


@directive
def language_index(page: Page) -> str:
    """Every name under the title of its page, as Markdown."""
    groups: dict[Path, list[str]] = {}
    for name, path, anchor, _ in entries():
        link = f"[`{name}`]({path.name}#{anchor})"
        groups.setdefault(path, []).append(link)
    return "\n\n".join(
        f"[{title_of(path)}]({path.name})\n:   {' '.join(links)}"
        for path, links in groups.items()
    )


def linked(html: str, page: Page) -> str:
    """Make a link of each `tl.` name in the listings. The keyboard passes them over."""
    places = {name: f"{path.stem}.html#{anchor}" for name, path, anchor, _ in entries()}

    def link(match: re.Match[str]) -> str:
        if match[1] not in places:
            return match[0]
        address = page.link(f"{FOLDER}/{places[match[1]]}")
        return f'<a class="name" tabindex="-1" href="{address}">{match[0]}</a>'

    return IN_A_LISTING.sub(link, html)
