"""Pasting an error into the site's search finds its entry."""

import functools
import re

import pytest
from playwright.sync_api import expect

from snippets.pitfalls.errors import catalog
from tests.browser.watching import kept_local
from tests.pitfalls import errors_process as processes
from tests.pitfalls.errors_page import ENTRIES

BOX = "[data-md-component=search-query]"
HITS = ".md-search-result__link:visible"
STRIDES = f"{HITS}[href*='strides.html']"
COMPILED = functools.partial(processes.compiled_for, 90, 2**16)
BUILT_WITH_NO_HEADERS = [processes.card_detected, processes.no_python_headers]
ANCHORS = {m.name: entry.anchor for entry in ENTRIES for m in entry.messages}


@pytest.fixture(scope="module")
def tab(browser, site):
    """One tab for every search, since the index takes a while to load."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    tab = context.new_page()
    tab.goto(site + "index.html")
    tab.locator(BOX).press_sequentially("softmax")
    expect(tab.locator(HITS).first).to_be_visible(timeout=30_000)
    yield tab
    context.close()


def clear(tab):
    tab.locator(BOX).fill("")
    tab.keyboard.press("Backspace")
    expect(tab.locator(HITS)).to_have_count(0)


def paste(tab, text):
    """Paste as from a menu: no key is released afterwards."""
    clear(tab)
    tab.evaluate("text => navigator.clipboard.writeText(text)", text)
    tab.context.new_cdp_session(tab).send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "commands": ["paste"]}
    )


def assert_first_hit(tab, name):
    entry = re.compile(f"/troubleshooting/errors.html#{ANCHORS[name]}$")
    expect(tab.locator(HITS).first).to_have_attribute("href", entry)


@pytest.mark.parametrize("name", ANCHORS)
def test_a_pasted_message_finds_its_entry(tab, name):
    paste(tab, catalog.messages()[name].says)
    assert_first_hit(tab, name)


@pytest.mark.parametrize(
    ("name", "variables", "conditions"),
    [
        ("power_of_two", processes.NO_GPU, [COMPILED]),
        ("zeros_shape", processes.NO_GPU, [COMPILED]),
        ("global_variable", processes.NO_GPU, [COMPILED]),
        ("not_constexpr", processes.INTERPRETER, []),
        ("no_driver", processes.NO_GPU, []),
        ("no_python_headers", processes.NO_GPU, BUILT_WITH_NO_HEADERS),
        ("version_mismatch", processes.NO_GPU, []),
    ],
)
def test_the_whole_traceback_of_a_real_run_finds_its_entry(
    tab, name, variables, conditions
):
    script = catalog.script(catalog.messages()[name].case)
    paste(tab, processes.run_alone(variables, script, *conditions).stderr)
    assert_first_hit(tab, name)


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("block_too_large", "2097152", "8388608"),
        ("loop_break", "Break", "Continue"),
        ("loop_carried", "total", "acc"),
        ("math_dtype", "fp16", "bf16"),
        ("math_tanh", "tanh", "pow"),
        ("shared_memory", "147456", "294912"),
    ],
)
def test_a_message_with_other_names_finds_its_entry(tab, name, ours, theirs):
    says = catalog.messages()[name].says
    assert ours in says
    paste(tab, says.replace(ours, theirs))
    assert_first_hit(tab, name)


def test_an_error_that_has_no_entry_gets_the_ordinary_search(tab):
    paste(tab, 'RuntimeError: "softmax" not implemented for -1 ^ Long')
    expect(tab.locator(HITS).first).to_have_attribute("href", re.compile("softmax"))
    expect(tab.locator(".closest-message")).to_have_count(0)


def test_search_finds_a_lesson(page_with_search, site):
    page = page_with_search
    with kept_local(page, site):
        page.goto(site + "index.html")
        page.locator(BOX).press_sequentially("coalesced")
        expect(page.locator(STRIDES).first).to_be_visible(timeout=30_000)


def test_enter_opens_the_entry(page_with_search, site):
    page = page_with_search
    page.goto(site + "lessons/basics.html")
    page.locator(BOX).press_sequentially("int object is not iterable")
    assert_first_hit(page, "block_index_interpreted")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site}troubleshooting/errors.html#block-index")


def test_a_short_pasted_word_is_kept(tab):
    paste(tab, "L2")
    expect(tab.locator(BOX)).to_have_value("L2")
    expect(tab.locator(HITS).first).to_be_visible()


def test_a_typed_name_is_found_inside_punctuation(tab):
    clear(tab)
    tab.locator(BOX).press_sequentially("triton_key")
    expect(tab.locator(HITS).nth(1)).to_have_attribute(
        "href", re.compile("#version-mismatch$")
    )


def test_the_search_works_from_the_disk(page_with_search, built_site):
    page = page_with_search
    page.goto((built_site / "lessons/basics.html").as_uri())
    page.locator(BOX).press_sequentially("coalesced")
    expect(page.locator(STRIDES).first).to_be_visible(timeout=30_000)
    clear(page)
    page.locator(BOX).press_sequentially("int object is not iterable")
    assert_first_hit(page, "block_index_interpreted")
