"""Every page, in light and dark, on a desk and on a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import NO_SEARCH
from tests.browser.watching import kept_local, no_errors
from tests.support import ROOT

DOCS = ROOT / "docs"
SOURCES = [*DOCS.rglob("*.md"), *DOCS.glob("notebooks/*.py")]
PAGES = sorted(str(path.relative_to(DOCS).with_suffix(".html")) for path in SOURCES)
UNFOLD = "document.querySelectorAll('article details').forEach(d => d.open = true)"
# axe's time grows with the elements. Of tokens of code, keep one of each style in each
# kind of place, and all the text. Of a table's rows, keep one of each markup, and of a
# trace's labels one of each style and length. To axe a chart is one labelled picture,
# whatever is in it. Nothing changes size.
THIN_OUT = """() => {
  const seen = new Set();
  const path = e => e ? `${path(e.parentElement)}>${e.tagName}.${e.className}` : '';
  const repeats = e => seen.size === seen.add(path(e)).size;
  const leaves = 'article pre span[class], article .lines > span > *';
  for (const e of [...document.querySelectorAll(leaves)].filter(repeats))
    if (!e.children.length) e.replaceWith(e.textContent);
  const tables = [...document.querySelectorAll('article table')];
  const sizes = tables.map(table => table.getBoundingClientRect());
  tables.forEach((table, i) => {
    table.style.minWidth = `${sizes[i].width}px`;
    table.style.minHeight = `${sizes[i].height}px`;
    const kinds = new Set();
    for (const row of table.querySelectorAll('tbody tr')) {
      const markup = row.outerHTML.replace(/>[^<>]*\\w[^<>]*</g, '>text<');
      if (kinds.size === kinds.add(markup).size) row.remove();
    }
  });
  for (const panel of document.querySelectorAll('.trace .cells')) {
    const kinds = new Set();
    for (const cell of panel.querySelectorAll('i')) {
      const kind = `${cell.className} ${cell.textContent.length}`;
      if (kinds.size === kinds.add(kind).size) cell.textContent = '';
    }
  }
  for (const chart of document.querySelectorAll('svg.chart')) chart.replaceChildren();
  document.body.normalize();
}"""
VIOLATIONS = "async () => (await axe.run({resultTypes: ['violations']})).violations"


@pytest.fixture(scope="module")
def tab(window):
    """One tab for every page, since a new one is slow to start."""
    tab = window.new_page()
    tab.add_init_script(NO_SEARCH)
    yield tab
    tab.close()


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_a_page_is_local_accessible_and_fits(tab, site, name, scheme, width):
    tab.goto("about:blank")
    tab.emulate_media(color_scheme=scheme)
    tab.set_viewport_size({"width": width, "height": 800})
    with no_errors(tab), kept_local(tab, site):
        tab.goto(site + name)
        tab.evaluate(UNFOLD)
        theme = tab.get_attribute("body", "data-md-color-scheme")
        assert theme == ("slate" if scheme == "dark" else "default")
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        tab.evaluate(THIN_OUT)
        tab.evaluate(Axe().axe_script)
        serious = [
            (found["id"], [node["html"][:150] for node in found["nodes"][:3]])
            for found in tab.evaluate(VIOLATIONS)
            if found["impact"] in ("serious", "critical")
        ]
        assert not serious


def test_every_column_of_the_results_is_in_view(page, site):
    page.goto(site + "reference/results.html")
    for width in (375, 620, 701, 960, 1220, 1280, 1920):
        page.set_viewport_size({"width": width, "height": 800})
        article = page.locator("article.md-content__inner").bounding_box()
        last = page.locator(".scoreboard th:last-child").first.bounding_box()
        assert last["x"] + last["width"] <= article["x"] + article["width"] + 1, width


def test_the_site_opens_straight_from_the_disk(page, built_site):
    page.goto((built_site / "index.html").as_uri())
    page.locator("article").get_by_role("link", name="Strides").click()
    expect(page.locator(".trace .play").first).to_be_visible(timeout=30_000)
    menu = page.locator(".md-sidebar--primary .md-sidebar__scrollwrap")
    assert menu.bounding_box()["height"] < page.viewport_size["height"]
