"""The site's search, as a reader uses it: typed questions, and pasted errors."""

import functools
import re
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts import chromium
from snippets.pitfalls.errors import catalog
from tests.browser.watching import kept_local, no_errors
from tests.pitfalls import errors_process as processes
from tests.pitfalls.test_explain import NOT_TRITONS

BOX = "[data-md-component=search-query]"
HITS = ".md-search-result__link:visible"
CLOSEST = ".closest-message"
COMPILED = functools.partial(processes.compiled_for, 90, 2**16)
BUILT_WITH_NO_HEADERS = [processes.card_detected, processes.no_python_headers]
MESSAGES = catalog.messages()
QUERIES = tomllib.loads(Path(__file__).with_name("queries.toml").read_text("utf-8"))
PASTE_EACH = """async (box, texts) => {
  const firsts = [];
  for (const text of texts) {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    await new Promise((done) => setTimeout(done));
    const first = document.querySelector(".md-search-result__link");
    firsts.push([first.href, first.textContent]);
  }
  return firsts;
}"""


@pytest.fixture(scope="module")
def tab(browser, site):
    """One tab for most searches, with the index loaded."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    tab = context.new_page()
    with no_errors(tab):
        tab.goto(site + "index.html")
        tab.locator(BOX).fill("softmax")
        expect(tab.locator(HITS).first).to_be_visible(timeout=30_000)
        yield tab
    context.close()


def paste(tab, text):
    """Paste as from a menu: no key is released afterwards."""
    tab.locator(BOX).focus()
    tab.evaluate("text => navigator.clipboard.writeText(text)", text)
    tab.context.new_cdp_session(tab).send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "commands": ["paste"]}
    )


def assert_first_hit(tab, name):
    entry = re.compile(f"/{MESSAGES[name].address}$")
    expect(tab.locator(HITS).first).to_have_attribute("href", entry, timeout=30_000)


def first_three(tab, query):
    tab.locator(BOX).fill(query)
    return tab.locator(HITS).evaluate_all("all => all.slice(0, 3).map(a => a.href)")


def is_answered(tab, query, answers):
    patterns = [
        f"/{page}.html" + (f"#{anchor}$" if anchor else "$" if exact else "")
        for page, exact, anchor in (answer.partition("#") for answer in answers)
    ]
    return any(re.search("|".join(patterns), hit) for hit in first_three(tab, query))


# Questions


def test_nine_in_ten_queries_have_an_answer_among_the_first_three_hits(tab):
    missed = [q for q, answers in QUERIES.items() if not is_answered(tab, q, answers)]
    assert len(QUERIES) == 100
    assert len(missed) <= 10, missed


@pytest.mark.parametrize(
    "query",
    [
        "kernel slower than pytorch",
        "my output is all zeros",
        "works on cpu but not on gpu",
        "out of memory",
        "how do I print inside a kernel",
        "atomic_add",
        "cdiv",
        "--quick",
        "tl.load",
        "warp",
    ],
)
def test_the_commonest_queries_may_not_be_among_the_misses(tab, query):
    assert is_answered(tab, query, QUERIES[query]), first_three(tab, query)


@pytest.mark.parametrize("query", ["ocupancy", "occupnacy", "occupa", "OCCUPANCY?"])
def test_a_word_may_be_misspelt_or_unfinished(tab, query):
    assert is_answered(tab, query, ["glossary#occupancy"])


@pytest.mark.parametrize("query", ["", "the", "zzqqxx", "^:+*("])
def test_a_query_with_nothing_to_find_finds_nothing(tab, query):
    assert first_three(tab, query) == []


def test_a_query_stays_text(tab):
    tab.locator(BOX).fill('<img src="x" onerror="throw 1"> softmax')
    expect(tab.locator(HITS).first).to_contain_text("oftmax")
    expect(tab.locator(".md-search img")).to_have_count(0)


# Errors


def test_every_message_has_its_entry_first_and_the_entry_exists(tab, built_site):
    html = (built_site / catalog.PAGE).read_text("utf-8")
    # In one call, since a real paste of each would take minutes.
    firsts = tab.locator(BOX).evaluate(PASTE_EACH, [m.says for m in MESSAGES.values()])
    for message, (address, text) in zip(MESSAGES.values(), firsts, strict=True):
        assert address.endswith(f"/{message.address}")
        assert message.cause.replace("`", "") in text
        assert html.count(f' id="{message.entry}"') == 1


@pytest.mark.parametrize(
    ("name", "variables", "conditions"),
    [
        ("power_of_two", processes.NO_GPU, [COMPILED]),
        ("zeros_shape", processes.NO_GPU, [COMPILED]),
        ("global_variable", processes.NO_GPU, [COMPILED]),
        ("not_constexpr", processes.INTERPRETER, []),
        ("none_result", processes.INTERPRETER, []),
        ("grid_not_a_tuple", processes.INTERPRETER, []),
        ("no_driver", processes.NO_GPU, []),
        ("no_python_headers", processes.NO_GPU, BUILT_WITH_NO_HEADERS),
        ("version_mismatch", processes.NO_GPU, []),
    ],
)
def test_the_whole_traceback_of_a_real_run_finds_its_entry(
    tab, name, variables, conditions
):
    script = catalog.script(MESSAGES[name].case)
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
    assert ours in MESSAGES[name].says
    paste(tab, MESSAGES[name].says.replace(ours, theirs))
    assert_first_hit(tab, name)


@pytest.mark.parametrize("error", [error for error in NOT_TRITONS if error])
def test_another_error_is_given_no_cause(tab, error):
    paste(tab, error)
    expect(tab.locator(BOX)).to_have_value(error.splitlines()[-1])
    expect(tab.locator(CLOSEST)).to_have_count(0)


def test_a_second_paste_takes_the_place_of_the_first(tab):
    paste(tab, MESSAGES["power_of_two"].says)
    tab.keyboard.press("ArrowLeft")
    paste(tab, MESSAGES["loop_break"].says)
    expect(tab.locator(BOX)).to_have_value(MESSAGES["loop_break"].says)
    assert_first_hit(tab, "loop_break")


def test_a_pasted_name_finishes_a_typed_question(tab):
    tab.locator(BOX).fill("what is ")
    paste(tab, "L2")
    expect(tab.locator(BOX)).to_have_value("what is L2")


# The dialog


def test_the_keyboard_alone_opens_a_hit(page, site):
    page.goto(site + "lessons/basics.html")
    page.keyboard.press("/")
    page.keyboard.type("int object is not iterable")
    assert_first_hit(page, "block_index_interpreted")
    page.keyboard.press("ArrowDown")
    expect(page.locator(HITS).first).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(HITS)).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{site}{catalog.PAGE}#block-index")


@pytest.mark.parametrize("start", [catalog.PAGE, "install.html"])
def test_on_a_phone_a_hit_scrolls_to_its_entry(page, site, start):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(site + start)
    page.locator(".md-header__button[for=__search]").click()
    page.keyboard.type(MESSAGES["dot_batch"].says)
    expect(page.locator("body")).to_have_attribute("data-md-scrolllock", "")
    page.locator(f"{CLOSEST} a").click()
    page.wait_for_url(site + MESSAGES["dot_batch"].address)
    expect(page.locator("body[data-md-scrolllock]")).to_have_count(0)
    expect(page.locator("#dot-batch")).to_be_in_viewport()


def test_an_address_may_carry_a_query(page, site):
    page.goto(site + "index.html?q=0+active+drivers")
    assert_first_hit(page, "no_driver")


def test_the_search_works_under_a_prefix_and_asks_no_other_host(page, built_site):
    with chromium.served(built_site.parent) as host, kept_local(page, host):
        site = f"{host}{built_site.name}/"
        page.goto(site + "lessons/basics.html")
        page.locator(BOX).fill("warp")
        entry = f"{site}reference/glossary.html#warp"
        expect(page.locator(HITS).first).to_have_attribute(
            "href", entry, timeout=30_000
        )


def test_the_search_works_from_the_disk(page, built_site):
    page.goto((built_site / "lessons/basics.html").as_uri())
    page.locator(BOX).press_sequentially("int object is not iterable")
    assert_first_hit(page, "block_index_interpreted")
