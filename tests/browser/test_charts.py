"""A chart, its table and its card stay together, and its points can be read."""

import pytest
from playwright.sync_api import expect

from snippets.bench import records, units
from snippets.paths import PUBLISHED_RESULTS

FOLD = "details:has(> summary:has-text('{}'))"


def bandwidth(card, columns):
    record = records.read(PUBLISHED_RESULTS / card / "softmax.json")
    (case,) = [c for c in record.experiments()["sweep"] if c.label == str(columns)]
    result = case.results["ops.softmax"]
    return str(units.Bandwidth(result.bytes / result.median))


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.fixture
def figure(page, site):
    page.goto(site + "lessons/softmax.html")
    return page.locator("figure", has_text="odd widths included")


def test_the_tables_follow_the_charts_card_and_the_chart_follows_them(page, figure):
    fold, alone = (
        page.locator(FOLD.format(f"softmax/{x}")) for x in ("sweep", "peers")
    )
    figure.locator("label", has_text="H200").click()
    expect(figure.locator(".card:visible")).to_contain_text("The text quotes the H100")
    expect(alone.locator("summary .stamp:visible")).to_contain_text("H200")
    fold.locator("summary").click()
    first = fold.locator("tbody:visible tr").first.locator("td")
    expect(first.nth(2)).to_have_text(bandwidth("h200", 16))
    fold.locator("label", has_text="H100").click()
    expect(first.nth(2)).to_have_text(bandwidth("h100", 16))
    expect(figure.locator(".card:visible")).to_contain_text("H100, measured")


def test_pointing_at_a_marker_reads_its_value(figure):
    marker = figure.locator("svg.wide:visible g[clip-path] use").first
    marker.hover(force=True)
    reading = figure.locator(".reading:visible")
    expect(reading).to_contain_text(
        f"columns: 16\nops.softmax: {bandwidth('h100', 16)}"
    )
    middles = [middle(ring) for ring in figure.locator(".ring").all()]
    assert pytest.approx(middle(marker), abs=1) in middles


def test_the_keyboard_walks_along_a_chart(figure):
    chart, reading = figure.locator("svg:visible"), figure.locator(".reading:visible")
    chart.press("Home")
    chart.press("ArrowRight")
    expect(reading).to_contain_text(
        f"columns: 33\nops.softmax: {bandwidth('h100', 33)}"
    )
    chart.press("Escape")
    expect(reading).to_have_count(0)


def test_a_tap_reads_a_point_inside_a_phones_screen(browser, built_site):
    page = browser.new_page(viewport={"width": 360, "height": 700}, has_touch=True)
    page.goto((built_site / "index.html").as_uri())
    for x in (60, 180, 320):
        page.locator("svg.chart:visible").tap(position={"x": x, "y": 120})
        box = page.locator(".reading:visible").bounding_box()
        assert 0 <= box["x"] <= 360 - box["width"]
    page.close()


def test_a_chart_says_at_most_once_that_it_is_stale(page, site):
    page.goto(site + "index.html")
    assert page.locator(".stale:visible").count() <= 1
    assert "also on" not in page.locator("article").inner_text()
