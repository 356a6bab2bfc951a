"""On paper nothing is printed over or too pale. test_site.py finds what is cut off."""

import itertools
import re

import pytest

from tests.browser.test_site import as_printed

COLOURS = """() => [...document.querySelectorAll('article *')].map(e => {
  const { color, fill, stroke, backgroundColor } = getComputedStyle(e);
  return [color, fill, stroke, backgroundColor].join();
})"""
STILL = "*, ::before, ::after { transition: none !important; }"


@pytest.mark.parametrize("name", ["lessons/softmax.html", "lessons/compiler.html"])
def test_dark_mode_prints_as_light_mode_does(page, site, name):
    colours = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme, media="print")
        page.goto(site + name)
        page.add_style_tag(content=STILL)
        colours[page.get_attribute("body", "data-md-color-scheme")] = page.evaluate(
            COLOURS
        )
    assert colours["slate"] == colours["default"]


def test_only_the_card_that_is_showing_is_printed(page, site):
    page.goto(site + "lessons/attention.html")
    page.locator(".cards label:visible", has_text="H200").first.click()
    as_printed(page)
    cards = page.locator(".panel .card:visible").all_inner_texts()
    assert len(cards) >= 3  # those of both "Time" and "Peak memory" among them
    assert {re.match(r"\w+", card)[0] for card in cards} == {"H200"}
    boxes = [panel.bounding_box() for panel in page.locator(".panel:visible").all()]
    for upper, lower in itertools.pairwise(boxes):
        assert upper["y"] + upper["height"] <= lower["y"]
