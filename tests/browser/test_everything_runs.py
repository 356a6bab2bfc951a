"""In the browser, every block with a control and every exercise does as installed."""

import html
import itertools
import json
import re
import textwrap
import tomllib
from contextlib import suppress
from unittest import mock

import pytest
import torch

from scripts import fences, includes
from scripts.in_page import listings
from snippets.exercises import catalog, checker
from snippets.kernels.cuda_vs_triton import nvrtc
from snippets.running.stand_in import gpu_stand_in
from snippets.simulator.findings import StoppedError
from snippets.simulator.tracer import tracing
from tests.browser.bench import ASK
from tests.support import ROOT

pytestmark = [pytest.mark.interpreter, pytest.mark.xdist_group("everything-runs")]

DOCS = ROOT / "docs"
PAGES = sorted(str(x.relative_to(DOCS).with_suffix("")) for x in DOCS.rglob("*.md"))
BLOCK = re.compile(r'<div class="(language-[^"]*)"([^>]*)>(.*?)</pre>', re.DOTALL)


@pytest.fixture(scope="module")
def ask(window, site):
    """Ask the page's own worker, which is started once."""
    tab = window.new_page()
    tab.goto(site + "playground.html")
    yield lambda **request: tab.evaluate(ASK, request)
    tab.close()


def controls(site, page):
    """Each control's script, and the output that the page shows under its block."""
    blocks = BLOCK.findall((site / f"{page}.html").read_text("utf-8"))
    for (_, attributes, _), (classes, _, after) in itertools.pairwise(
        [*blocks, ("", "", "")]
    ):
        if name := re.search(r'data-run="(\w+)"', attributes):
            script = (site / listings.FOLDER / f"{name[1]}.json").read_text("utf-8")
            shown = html.unescape(re.sub("<.*?>", "", after))
            yield json.loads(script), shown if "output" in classes else None


def printed_when_installed(path, capsys):
    """With the real torch, and the real C++ part of Triton."""
    torch.manual_seed(0)
    no_cuda = mock.patch.object(nvrtc, "why_no_cuda", lambda: "the card is pretended")
    with suppress(StoppedError), no_cuda, tracing(), gpu_stand_in(lambda note: None):
        exec(compile(path.read_text("utf-8"), path, "exec"), {"__name__": "__main__"})
    return capsys.readouterr().out


def lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


@pytest.mark.parametrize("page", PAGES)
def test_each_control_gives_the_pages_output(ask, built_site, page, tmp_path, capsys):
    found = list(controls(built_site, page))
    for number, (script, shown) in enumerate(found):
        reply = ask(**script)
        assert not reply["failure"], script["source"]
        if script["file"] == "example.py":
            assert lines(reply["output"]) == lines(shown)
        else:
            path = tmp_path / f"{number}_{script['file']}"
            path.write_text(script["source"], encoding="utf-8")
            assert reply["output"] == printed_when_installed(path, capsys), path.name
    blocks = fences.find((DOCS / f"{page}.md").read_text("utf-8"))
    listed = "".join(includes.expand(block.body) for block in blocks)
    if page.startswith("lessons/") and "@triton.jit" in listed:
        assert any(script["file"] != "example.py" for script, _ in found)


def test_each_input_written_for_the_page_is_in_use(built_site):
    scripts = (built_site / listings.FOLDER).glob("*.json")
    served = "".join(json.loads(path.read_text("utf-8"))["source"] for path in scripts)
    for inputs in tomllib.loads(listings.INPUTS.read_text("utf-8")).values():
        for file, code in inputs.items():
            assert textwrap.indent(code, "    ") in served, file


@pytest.mark.parametrize("exercise", catalog.exercises(), ids=lambda one: one.name)
def test_an_exercise_gets_the_commands_verdict(ask, exercise):
    for path, solved in ((exercise.solution, True), (exercise.starter, False)):
        source = path.read_text("utf-8")
        reply = ask(source=source, file=path.name, exercise=exercise.name)
        assert reply["solved"] == solved, reply["verdict"]
        assert reply["verdict"] == str(checker.check_here(exercise.name, path))


def test_each_starter_of_the_playground_is_drawn(ask, built_site):
    page = (built_site / "playground.html").read_text("utf-8")
    starters = json.loads(html.unescape(re.search('data-playground="(.*?)"', page)[1]))
    *kernels, _blank = starters.items()
    assert len(kernels) >= 3
    for title, source in kernels:
        reply = ask(source=source, file="script.py")
        assert reply["figure"] and not reply["failure"]
        assert bool(reply["bugs"]) == ("missing" in title)


FOR_A_GPU = """
import torch, triton, triton.language as tl

DEVICE = triton.runtime.driver.active.get_active_torch_device()

@triton.autotune([triton.Config({"B": 8}), triton.Config({"B": 16})], key=["n"])
@triton.jit
def count(x_ptr, total_ptr, n, B: tl.constexpr):
    at = tl.program_id(0) * B + tl.arange(0, B)
    tl.atomic_add(total_ptr, tl.sum(tl.load(x_ptr + at, at < n, 0).to(tl.float32)))

x = torch.ones(20, device=DEVICE, dtype=torch.bfloat16)
total = torch.zeros(1).cuda()
assert x.is_cuda and x.device == DEVICE
count[lambda meta: (triton.cdiv(20, meta["B"]),)](x, total, 20)
torch.cuda.synchronize()
print(total.item(), triton.testing.do_bench(lambda: x + x))
"""


def test_a_script_for_a_gpu_runs_and_shows_no_time(ask):
    assert ask(source=FOR_A_GPU, file="script.py")["output"] == "20.0 nan\n"


def test_a_cpu_tensor_among_gpu_tensors_is_a_bug(ask):
    source = FOR_A_GPU.replace(".cuda()", "")
    ((line, message),) = ask(source=source, file="script.py")["marks"]
    assert "total is on the CPU" in message and "count[" in source.split("\n")[line - 1]


def test_the_compiled_kernel_needs_the_installed_package(ask):
    source = f"{FOR_A_GPU}count[(1,)](x, total, 20).asm"
    assert "needs the installed" in ask(source=source, file="script.py")["failure"]


def test_the_home_pages_kernel_breaks_without_its_mask(ask, built_site):
    (script, _), *_ = controls(built_site, "index")
    script["source"] = script["source"].replace(", mask=in_row)", ")")
    assert ask(**script)["bugs"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import torch\ntorch.ones(1, requires_grad=True)", "needs the installed"),
        ("\nfrom snippets import ops", "needs the installed"),
        ("\nimport pandas", "needs the installed"),
        ("import torch\nfrom torch.utils import data", "needs the installed"),
        ("x = 1\ndef f(:", "SyntaxError"),
        ("import sys\nsys.exit(3)", "SystemExit: 3"),
        ("\ninput()", "EOFError"),
        ("def f():\n    f()\nf()", "RecursionError"),
    ],
)
def test_a_failure_is_explained_at_its_line(ask, source, words):
    reply = ask(source=source, file="script.py")
    assert words in reply["failure"]
    assert [line for line, _ in reply["marks"]] == [2]


def test_a_run_leaves_nothing_switched_for_the_next(ask):
    switch = "import os, torch\ntorch.set_default_device('cuda')\nos.environ.clear()"
    look = "import os, torch\nprint(torch.rand(2).device, torch.rand(1), os.environ)"
    before, _, after = (ask(source=one, file="a.py") for one in (look, switch, look))
    assert after["output"] == before["output"] != ""
