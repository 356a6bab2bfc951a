"""Make a rebuild quick while the site is served. None of this changes its output.

Rendering and colouring have no hooks, so those wrap a step of a dependency.
"""

import gc
from typing import Any

import jinja2
import pygments
import pymdownx.highlight

from scripts import cache

RENDERED = ("content", "toc", "_title_from_render", "present_anchor_ids")

_rendered: dict[str, tuple[str, dict[str, Any]]] = {}
_coloured: dict[str, str] = {}


def collect_garbage_seldom() -> None:
    """A build makes many objects that it keeps, and each collection visits them."""
    gc.set_threshold(200_000)


def remember_templates(environment: jinja2.Environment) -> None:
    """Jinja compiles a template again only if its source has changed."""
    folder = cache.FOLDER / "templates"
    folder.mkdir(parents=True, exist_ok=True)
    environment.bytecode_cache = jinja2.FileSystemBytecodeCache(str(folder))


def remember_rendering(page: Any, surroundings: str) -> None:
    """Reuse a page's HTML while its Markdown and `surroundings` stay the same.

    Its links are not checked again, so this is for serving, and never for a build.
    """
    render = page.render

    def render_if_changed(*arguments: Any) -> None:
        source = page.markdown + surroundings
        known, results = _rendered.get(page.url, ("", {}))
        if source == known:
            vars(page).update(results)
        else:
            render(*arguments)
            _rendered[page.url] = source, {name: vars(page)[name] for name in RENDERED}

    page.render = render_if_changed


def remember_colouring() -> None:
    """For fenced code blocks."""

    def highlight(code: str, lexer: Any, formatter: Any) -> str:
        key = repr((code, lexer.name, lexer.options, formatter.options))
        if key not in _coloured:
            _coloured[key] = pygments.highlight(code, lexer, formatter)
        return _coloured[key]

    vars(pymdownx.highlight)["highlight"] = highlight
