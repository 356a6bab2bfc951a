"""The printed cheat sheet, and terms explained on hover."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from scripts import glossary
from tests.support import ROOT

LESSON = "lessons/softmax.html"
TERMS = glossary.terms((ROOT / "docs" / glossary.SOURCE).read_text("utf-8"))
(KERNEL,) = [term for term in TERMS if term.name == "kernel"]


def kernel_on(page):
    return page.get_by_role("button", name=re.compile("^[Kk]ernels?$"))


def marks_in(page, site, html, name=LESSON):
    """The marked words, if the page's text were `html`."""

    def swap(route):
        article = r'(<article class="md-content__inner[^>]*>).*(</article>)'
        body = route.fetch().text()
        body = re.sub(article, lambda m: m[1] + html + m[2], body, flags=re.S)
        route.fulfill(body=body, content_type="text/html")

    page.route(site + name, swap)
    page.goto(site + name)
    return page.locator(".term").all_text_contents()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_cheat_sheet_prints_on_one_page(page, site, paper):
    page.goto(site + "reference/cheat-sheet.html")
    page.emulate_media(media="print")
    smallest = page.locator(".cheat-sheet :is(dd, code)").evaluate_all(
        "all => Math.min(...all.map(e => parseFloat(getComputedStyle(e).fontSize)))"
    )
    assert smallest * 72 / 96 >= 7  # points
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1


def test_only_the_first_use_in_prose_is_marked(page, site):
    html = """
        <h2>A warp</h2>
        <p><code>warp</code> <a href="#">warp</a> <svg><text>warp</text></svg></p>
        <figure><figcaption><p>A warp</p></figcaption></figure>
        <details><summary>More</summary><p>A warp</p></details>
        <p>It warped. Warps share a thread block, and a warp reads a view.</p>
        <p>A <em>sector</em> is defined here, so this sector is plain.</p>
        <ul><li>One more warp, ahead of the head of the queue.</li></ul>"""
    assert marks_in(page, site, html) == ["Warps", "thread block", "view"]
    expect(page.locator("article")).to_contain_text(
        "It warped. Warps share a thread block, and a warp reads a view."
    )


def test_a_word_in_another_sense_is_not_marked(page, site):
    html = """
        <ul><li>Masked add (warm-up). A real program has a thread of its own.</li></ul>
        <p>Shuffle. Attention masks hide keys from programs.</p>"""
    assert marks_in(page, site, html) == ["programs"]


def test_a_term_is_not_marked_on_the_page_that_teaches_it(page, site):
    html = "<p>A kernel has warps.</p>"
    assert marks_in(page, site, html, "lessons/basics.html") == ["warps"]


def test_pointing_explains_a_term_and_leads_to_its_lesson(page, site):
    page.goto(site + LESSON)
    tip = page.locator("#term-tip")
    kernel_on(page).hover()
    expect(tip).to_contain_text(KERNEL.means.replace("`", ""))
    page.mouse.move(0, 0)
    expect(tip).to_be_hidden()
    kernel_on(page).hover()
    tip.get_by_role("link").click()
    expect(page).to_have_url(site + "lessons/basics.html")


def test_the_keyboard_opens_and_closes_a_tip_and_reaches_its_link(page, site):
    page.goto(site + LESSON)
    term, tip = kernel_on(page), page.locator("#term-tip")
    term.focus()
    expect(term).to_have_accessible_description(re.compile("runs on the GPU"))
    page.keyboard.press("Tab")
    expect(tip.get_by_role("link")).to_be_focused()
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()
    expect(term).to_be_focused()
    page.keyboard.press("Enter")
    expect(tip).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(term).to_have_attribute("aria-expanded", "false")
    assert page.evaluate("document.activeElement.closest('article') !== null")


def test_a_tap_opens_each_tip_inside_a_phones_screen(browser, built_site):
    screen = {"width": 320, "height": 600}
    page = browser.new_page(viewport=screen, has_touch=True, is_mobile=True)
    page.goto((built_site / LESSON).as_uri())  # it needs no server
    terms, tip = page.locator(".term").all(), page.locator("#term-tip")
    assert len(terms) > 5
    for term in terms:
        term.tap()
        box = tip.bounding_box()
        assert 0 <= box["x"] <= screen["width"] - box["width"]
        assert 0 <= box["y"] <= screen["height"] - box["height"]
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
        page.touchscreen.tap(3, 300)
        expect(tip).to_be_hidden()
    page.close()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_an_open_tip_is_accessible(page, site, scheme):
    page.emulate_media(color_scheme=scheme)
    assert marks_in(page, site, "<h1>A page</h1><p>One kernel.</p>") == ["kernel"]
    kernel_on(page).focus()
    expect(page.locator("#term-tip")).to_be_visible()
    assert not Axe().run(page, context="article").response["violations"]
