"""A lesson's listing, an exercise and the playground, as a reader uses them."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts import chromium
from snippets.exercises import catalog, checker
from tests.browser.bench import PATIENCE, Bench
from tests.browser.watching import kept_local

EXERCISE = catalog.find("masked-add")
KERNEL = """import torch, triton, triton.language as tl

@triton.jit
def kernel(x_ptr):
    {body}

x = torch.zeros(4)
kernel[(1,)](x)
print(x.tolist())
"""
SOUND = KERNEL.format(body="tl.store(x_ptr + tl.arange(0, 4), 1.0)")
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def site(built_site):
    """Under a prefix, from a server that neither compresses nor adds headers."""
    with chromium.served(built_site.parent) as address:
        yield f"{address}{built_site.name}/"


@pytest.fixture
def tab(browser, site):
    """With storage of its own, which lasts through a reload."""
    window = browser.new_context()
    tab, errors = window.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error))
    with kept_local(tab, site):
        yield tab
    window.close()
    assert not errors


def requested(tab):
    addresses = []
    tab.context.on("request", lambda request: addresses.append(request.url))
    return addresses


def test_a_listing_is_edited_broken_and_reset_by_keyboard(tab, site, built_site):
    addresses = requested(tab)
    tab.goto(site + "lessons/basics.html")
    assert not [one for one in addresses if "/run/" in one or "/runtime/" in one]
    addresses.clear()
    tab.get_by_role("button", name="Edit and run").first.press("Enter")
    bench = Bench(tab)
    expect(bench.box.get_by_role("progressbar")).to_be_visible(timeout=PATIENCE)
    assert bench.finished() == "Done."
    assert bench.text("output").startswith("[7.0, 7.0,")
    files = {built_site / one.removeprefix(site).split("?")[0] for one in addresses}
    assert 8e6 < sum(path.stat().st_size for path in files) < 14e6

    original = bench.editor.input_value()
    assert bench.run(original.replace(", mask=in_bounds", "")) == "It has 1 bug."
    assert "has no mask" in bench.result.locator(".finding").inner_text()
    assert "tl.store" in bench.box.locator("[data-mark]").inner_text()
    bench.result.get_by_role("button", name="Next step").press("Enter")
    expect(bench.result.locator(".trace .status")).to_contain_text("rogram 0")
    bench.assert_accessible()

    edited = bench.editor.input_value()
    bench.editor.press("Control+Home")
    tab.keyboard.press("Tab")
    assert bench.editor.input_value() == f"    {edited}"
    for key in ("Control+z", "Escape", "Tab", "Tab", "Enter"):  # past Run, to Reset
        tab.keyboard.press(key)
    assert bench.editor.input_value() == original
    tab.keyboard.press("Control+z")
    assert bench.editor.input_value() == edited
    bench.press("Close")
    expect(tab.get_by_role("button", name="Edit and run").first).to_be_focused()
    expect(tab.locator("[data-run]").first).to_be_visible()


def test_the_home_page_runs_a_kernel_in_one_click(tab, site):
    tab.set_viewport_size({"width": 375, "height": 667})
    tab.goto(site + "index.html")
    article = tab.locator("article")
    expect(article.get_by_role("link", name="Playground").first).to_be_in_viewport()
    article.get_by_role("link", name="Run a kernel now").click()
    bench = Bench(tab)
    assert bench.finished() == "Done."
    expect(bench.result.locator("pre.output")).to_be_in_viewport()


@pytest.mark.interpreter
def test_an_answer_is_judged_kept_and_downloaded(tab, site, tmp_path):
    tab.goto(site + f"exercises/{EXERCISE.name}.html")
    bench, solution = Bench(tab), EXERCISE.solution.read_text("utf-8")
    assert bench.editor.input_value() == EXERCISE.starter.read_text("utf-8")
    assert not tab.locator("article details[open]").count()
    assert bench.run(solution.replace("x + y", "x - y")) == "Not solved yet."
    assert "should be" in bench.text("verdict")
    expect(bench.result.locator(".trace .play")).to_be_visible()
    assert bench.run(solution) == "Solved."
    bench.assert_accessible()

    tab.reload()
    assert Bench(tab).editor.input_value() == solution
    expect(tab.locator("[data-solved]")).to_be_visible()
    with tab.expect_download() as download:
        bench.press("Download")
    path = tmp_path / download.value.suggested_filename
    download.value.save_as(path)
    assert catalog.answered_by(path, checker.read_source(path)) == EXERCISE
    assert checker.check_here(EXERCISE.name, path).problem is None
    tab.goto(site + "exercises/index.html")
    expect(tab.locator(".exercise-progress")).to_contain_text("solved 1 of")
    expect(tab.locator("[data-solved]:visible")).to_have_count(1)


def test_each_fault_is_survived(tab, site):
    tab.goto(site + "playground.html")
    bench = Bench(tab)
    for broken in ("**/worker.js", "**/libraries.zip*", "**/pyodide.asm.js"):
        tab.context.route(broken, lambda route: route.abort())
        assert "could not be loaded" in bench.run(SOUND)
        tab.context.unroute(broken)

    endless = KERNEL.format(body="print('begun')\n    while True: pass")
    bench.editor.fill(endless)
    bench.press("Run")
    expect(bench.result).to_contain_text("begun", timeout=PATIENCE)
    bench.press("Stop")
    assert bench.finished().startswith("Stopped")
    assert bench.editor.input_value() == endless

    made_up = "tl.store(tl.full((1,), 4096, tl.int64).to(x_ptr.dtype), 1.0)"
    for source, words in {
        KERNEL.format(body="tl.store(x_ptr + 10**8, 1.0)"): "x has 4 elements",
        KERNEL.format(body=made_up): "in no tensor",
        "import torch\ntorch.empty(10**6, 10**6)": "try a smaller input",
        "while True: print('again')": "printed more than 50,000 characters",
    }.items():
        assert bench.run(source) != "Done."
        assert words in bench.result.inner_text()
        assert bench.run(SOUND) == "Done."
        assert bench.text("output") == "[1.0, 1.0, 1.0, 1.0]\n"

    # What a script prints or names stays text, and so does a figure of its own making.
    named = f"kernel.fn.__qualname__ = kernel.fn.__doc__ = {MARKUP!r}\nx = torch"
    source = SOUND.replace("1.0)", f"1.0)  # {MARKUP}").replace("x = torch", named)
    bench.run(f"{source}print({MARKUP!r})\nraise ValueError({MARKUP!r})")
    for part in ("pre.output", "pre.failure", ".source"):
        assert MARKUP in bench.result.locator(part).text_content()
    assert not bench.result.locator("img").count()
    drawn = f"from snippets.browser import entry\nentry.embedded = lambda _: {MARKUP!r}"
    assert bench.run(f"{SOUND}{drawn}") == "Done."
    assert not bench.result.locator("img, .trace").count()


def test_a_link_carries_code_but_neither_runs_it_nor_replaces_any(tab, site):
    tab.goto(site + "playground.html")
    bench, sent = Bench(tab), f"print('naïve {MARKUP}')\n"
    bench.editor.fill(sent)
    bench.press("Copy link")
    link = tab.get_by_label("The link to this code")
    expect(link).to_be_visible()
    address = link.input_value()
    bench.assert_accessible()
    bench.editor.fill("mine = 1")

    addresses = requested(tab)
    tab.goto("about:blank")
    tab.goto(address)
    expect(bench.editor).to_have_value(sent)
    expect(bench.status).to_contain_text("has not been run")
    bench.editor.fill("changed = 1")
    expect(tab).not_to_have_url(address)
    tab.reload()
    expect(bench.editor).to_have_value("changed = 1")
    tab.get_by_role("combobox", name="Script").select_option("Vector add")
    expect(bench.editor).to_have_value("mine = 1")
    tab.goto(address[:-6])
    expect(bench.status).to_contain_text("cut short")
    expect(bench.editor).to_have_value("mine = 1")
    assert not [one for one in addresses if "worker.js" in one]


@pytest.mark.parametrize(
    "trouble",
    [
        "Object.defineProperty(window, 'localStorage', { get() { throw Error(); } })",
        "Storage.prototype.setItem = () => { throw Error('full'); }",
    ],
    ids=["blocked", "full"],
)
def test_without_storage_only_the_saving_is_lost(browser, site, trouble):
    with browser.new_context() as window:
        window.add_init_script(trouble)
        tab = window.new_page()
        tab.goto(site + "playground.html")
        bench, menu = Bench(tab), tab.get_by_role("combobox", name="Script")
        bench.editor.fill("mine = 1")
        expect(bench.box).to_contain_text("your work is not being saved")
        menu.select_option("Softmax")
        menu.select_option("Vector add")
        expect(bench.editor).to_have_value("mine = 1")


def test_from_the_disk_a_control_says_how_to_serve_the_site(page, built_site):
    page.goto(Path(built_site, "lessons/basics.html").as_uri())
    page.get_by_role("button", name="Edit and run").first.click()
    expect(page.locator(".run-offer").first).to_contain_text("python3 -m http.server")
    page.goto(Path(built_site, f"exercises/{EXERCISE.name}.html").as_uri())
    expect(page.locator("[data-exercise]")).to_contain_text("python3 -m http.server")


def test_each_licence_ships_with_the_site(tab, site):
    tab.goto(site + "playground.html")
    links = tab.locator("a[href*='/licences/']").all()
    assert len(links) >= 5
    for link in links:
        text = tab.request.get(site + link.get_attribute("href")).text()
        assert "copyright" in text.lower()
