"""The MkDocs hooks: all that ties the build steps to this site generator."""

import logging
import sys
from pathlib import Path

from jinja2 import Environment
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

# MkDocs loads this file by its path, so its package may not be importable yet.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from scripts import (
    cache,
    directives,
    glossary,
    highlight,
    includes,
    mathml,
    notebooks,
    pages,
    rebuilding,
    repository,
)
from scripts.directives import language
from scripts.in_page import build, listings
from scripts.search import index as search_index
from scripts.search.sections import Section, sections_of
from snippets.bench import store
from snippets.bench.records import RecordError
from snippets.commands.build import MARKER
from snippets.paths import PACKAGE, SITE, own_results

log = logging.getLogger("mkdocs.hooks")

cards: list[store.Card] = []
expansions: dict[str, pages.Expanded] = {}
downloads: dict[str, str] = {}
sections: list[Section] = []
# Only while serving: a hash of what a page's HTML depends on, its Markdown aside.
serving: dict[str, str] = {}


def on_startup(command: str, **_: object) -> None:
    if command == "serve":
        serving["surroundings"] = ""


def on_config(config: MkDocsConfig) -> None:
    try:
        cards[:] = store.load()
        found = repository.find(SITE)
    except (RecordError, ValueError) as error:
        raise PluginError(str(error)) from error
    if found:
        config.repo_url, config.repo_name = found.address, found.host
        config.edit_uri = found.edit and f"{found.edit}docs/"
        config.extra["report_url"] = found.report
    downloads.clear()
    build.current.reset()
    rebuilding.collect_garbage_seldom()
    rebuilding.remember_colouring()
    sections.clear()
    config.mdx_configs["pymdownx.snippets"]["base_path"] = [str(includes.BASE)]
    config.watch += [str(path) for path in (PACKAGE, own_results()) if path.exists()]
    versions = f"torch{cache.version('torch')}-triton{cache.version('triton')}"
    config.plugins["mkdocs-jupyter"].config.update(
        execute=directives.has_triton(), cache_dir=str(cache.FOLDER / versions)
    )


@event_priority(50)  # before mkdocs-jupyter looks for notebooks
def on_files(files: Files, config: MkDocsConfig) -> None:
    for file in list(files):
        if file.src_uri.startswith("notebooks/") and file.src_uri.endswith(".py"):
            files.remove(file)
            if file.inclusion.is_included():
                files.append(_notebook(file, config))
    for path in sorted((PACKAGE / "drawing").rglob("*")):
        if path.suffix in (".css", ".js"):
            files.append(
                File.generated(config, f"assets/{path.name}", abs_src_path=str(path))
            )
    if source := files.get_file_from_path(glossary.SOURCE):
        files.append(_terms(source, config))
    for name in files.src_uris:
        if Path(name).parent == Path("assets") and name.endswith((".css", ".js")):
            (
                config.extra_css if name.endswith(".css") else config.extra_javascript
            ).append(name)


def on_nav(nav: object, config: MkDocsConfig, files: Files) -> None:
    for file in files.documentation_pages():
        # A page that only its folder's index lists, as an exercise, is in its section.
        index = files.get_file_from_path(f"{Path(file.src_uri).parent.name}/index.md")
        if file.page and not file.page.parent and index and index.page:
            file.page.parent = index.page.parent
    if serving:
        code = [path for path in PACKAGE.rglob("*.*") if path.suffix in (".py", ".cu")]
        sources = [Path(config.config_file_path), *code]
        serving["surroundings"] = cache.digest([*sources, *files.src_uris])


def _terms(source: File, config: MkDocsConfig) -> File:
    try:
        script = glossary.as_script(source.content_string)
    except ValueError as error:
        raise PluginError(f"{source.src_uri}: {error}") from error
    return File.generated(config, "assets/glossary-terms.js", content=script)


def _notebook(source: File, config: MkDocsConfig) -> File:
    try:
        text = notebooks.as_ipynb(Path(str(source.abs_src_path)))
    except includes.IncludeError as error:
        raise PluginError(f"{source.src_uri}: broken include: {error}") from error
    name = source.src_uri.removesuffix(".py") + ".ipynb"
    downloads[name] = text
    # mkdocs-jupyter wants a real file, under a source folder, by its own name.
    path = cache.cached_file([text], lambda: text, f"/{name}")
    folder = path.parents[name.count("/")]
    file = File(name, str(folder), config.site_dir, config.use_directory_urls)
    file.edit_uri = source.src_uri
    return file


def on_env(env: Environment, **_: object) -> None:
    rebuilding.remember_templates(env)


def on_page_markdown(markdown: str, page: Page, files: Files, **_: object) -> str:
    if not page.file.src_uri.endswith(".md"):
        return markdown
    if broken := list(includes.problems(markdown)):
        raise PluginError(f"{page.file.src_uri}: {'; '.join(broken)}")
    if serving:
        rebuilding.remember_rendering(page, serving["surroundings"])
    if "assets/run.js" in files.src_uris:  # which makes the controls
        markdown = listings.with_controls(markdown, downloads)
    expansions[page.file.src_uri] = pages.expand(markdown, _context(page))
    return expansions[page.file.src_uri].markdown


def on_page_content(html: str, page: Page, **_: object) -> str:
    name = page.file.src_uri
    if name.endswith(".ipynb"):
        notice = directives.needs_triton(
            _context(page), "The output of these cells"
        ).html
        return notebooks.as_page(
            html, Path(name).name, "" if directives.has_triton() else notice
        )
    expanded = expansions[name]
    try:
        html = mathml.typeset(html)
    except ValueError as error:
        expanded.problems.append(str(error))
    html = language.linked(expanded.restore(html), _context(page))
    for problem in expanded.problems:
        log.warning("%s: %s", name, problem)  # fails a strict build
    return html


@event_priority(50)  # before the theme's search, of which we use only the dialog
def on_page_context(context: object, page: Page, **_: object) -> None:
    sections.extend(sections_of(page.url, str(page.title), page.content or ""))
    page.meta["search"] = {"exclude": True}


def on_post_page(output: str, page: Page, **_: object) -> str:
    if expanded := expansions.pop(page.file.src_uri, None):
        output = highlight.without_pragmas(expanded.fill(output))
    # The theme's script takes over a dialog with these names. Ours does, in search.js.
    dialog = 'data-md-component="search" role="dialog"'
    output = output.replace(dialog, 'role="dialog" aria-label="Search"')
    return output.replace('md-search__form" name="search"', 'md-search__form"')


def on_post_build(config: MkDocsConfig) -> None:
    downloads["search/index.js"] = search_index.as_script(sections)
    if why := build.current.finish(Path(config.site_dir)):
        log.warning("Nothing will run in the pages: %s", why)  # fails a strict build
    for name, text in downloads.items():
        path = Path(config.site_dir, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def on_pre_build(config: MkDocsConfig) -> None:
    # MkDocs spares hidden files when it empties the folder.
    Path(config.site_dir).mkdir(parents=True, exist_ok=True)
    Path(config.site_dir, MARKER).touch()


def _context(page: Page) -> directives.Page:
    return directives.Page(page.file.dest_uri, cards, cards[0], downloads)
