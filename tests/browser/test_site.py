"""Every page, in light and dark, on a desk, on a phone and on paper."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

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
CLIPPED = """() => {
  const article = document.querySelector('article.md-content__inner');
  const edge = document.documentElement.clientWidth + 1;
  return [...article.querySelectorAll('div, code, table')].filter(e => {
    if (e.closest('.cells, svg')) return false;
    const { overflowX, overflowY } = getComputedStyle(e);
    const { width, right } = e.getBoundingClientRect();
    return width > 1 && (right > edge
      || (overflowX !== 'visible' && e.scrollWidth > e.clientWidth + 2)
      || (overflowY !== 'visible' && e.scrollHeight > e.clientHeight + 2));
  }).map(e => `${e.tagName}.${e.className}: ${e.textContent.slice(0, 60)}`);
}"""
# Text under 9 px, and formulas that are cut short, in any tab.
ILLEGIBLE = """() => {
  const style = document.head.appendChild(document.createElement('style'));
  style.textContent = '.md-typeset .tabbed-block { display: block; }';
  const found = new Set();
  const texts = document.createTreeWalker(document.querySelector('article'), 4);
  while (texts.nextNode()) {
    const { data, parentElement: e } = texts.currentNode;
    if (!data.trim() || e.closest('math') || !e.getClientRects().length) continue;
    const { a, b } = e.getScreenCTM?.() ?? { a: 1, b: 0 };
    const size = parseFloat(getComputedStyle(e).fontSize) * Math.hypot(a, b);
    if (size > 0 && size < 8.99) found.add(`${size} px: ${data}`);
  }
  for (const e of document.querySelectorAll('.formula, .drawing'))
    if (e.scrollWidth > e.clientWidth + 1) found.add(`cut: ${e.textContent}`);
  style.remove();
  return [...found];
}"""
VIOLATIONS = "async () => (await axe.run({resultTypes: ['violations']})).violations"


def as_printed(page):
    """The width of A4 inside its margins, with every fold open, as the theme prints."""
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate(UNFOLD)


@pytest.fixture(scope="module")
def tab(window):
    """One tab for every page, since a new one is slow to start."""
    tab = window.new_page()
    yield tab
    tab.close()


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_a_page_is_local_accessible_and_fits(tab, site, name, scheme, width):
    tab.goto("about:blank")
    tab.emulate_media(color_scheme=scheme, media="screen")
    tab.set_viewport_size({"width": width, "height": 800})
    with no_errors(tab), kept_local(tab, site):
        tab.goto(site + name)
        # Or the colours would be judged in the middle of a fade.
        tab.add_style_tag(content="* { transition: none !important; }")
        tab.evaluate(UNFOLD)
        theme = tab.get_attribute("body", "data-md-color-scheme")
        assert theme == ("slate" if scheme == "dark" else "default")
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        if width < 600:
            assert not tab.evaluate(ILLEGIBLE)
        else:
            as_printed(tab)
            assert not tab.evaluate(CLIPPED)
            tab.emulate_media(media="screen")
            tab.set_viewport_size({"width": width, "height": 800})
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


def test_each_section_lists_only_its_own_pages(page, site):
    page.goto(site + "index.html")
    menu = page.locator(".md-sidebar--primary a:visible")
    for section, has in [
        ("Learn", "Softmax"),
        ("Troubleshoot", "Debugging"),
        ("Reference", "Glossary"),
        ("Practise", "Exercises"),
    ]:
        expect(menu.filter(has_text=has)).to_have_count(0)
        page.locator(".md-tabs").get_by_role("link", name=section).click()
        expect(menu.filter(has_text=has).first).to_be_visible()
    page.goto(site + "exercises/masked-add.html")
    expect(page.locator(".md-tabs__item--active")).to_have_text("Practise")


def test_the_site_opens_straight_from_the_disk(page, built_site):
    page.goto((built_site / "index.html").as_uri())
    page.locator("article").get_by_role("link", name="Strides", exact=True).click()
    expect(page.locator(".trace .play").first).to_be_visible(timeout=30_000)
    menu = page.locator(".md-sidebar--primary .md-sidebar__scrollwrap")
    assert menu.bounding_box()["height"] < page.viewport_size["height"]
