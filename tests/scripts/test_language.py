"""The reference covers the installed Triton, and its examples are what they seem."""

import contextlib
import contextvars
import io
import re
import runpy

import pytest
import triton
import triton.language as tl

from scripts import fences
from scripts.directives import Page, language
from scripts.highlight import highlight
from snippets.compiling.compiler import compile_launches
from snippets.inspection import tracing
from tests.support import ROOT

ENTRIES = list(language.entries())
PAGE = Page("lessons/page.html", [], None)
# Each example that suits this Triton, with the block after it.
EXAMPLES = {
    f"{path.stem}:{block.line}": (block, after)
    for path in sorted((ROOT / "docs" / language.FOLDER).glob("*.md"))
    for blocks in [fences.find(path.read_text("utf-8"))]
    for block, after in zip(blocks, [*blocks[1:], None], strict=False)
    if block.is_python and block.suits(triton.__version__)
}


def test_every_public_name_has_one_entry():
    names = [name for name, *_ in ENTRIES]
    assert len(names) == len(set(names))
    assert not {*tl.__all__, "triton.jit", "triton.autotune", "triton.heuristics"} - {
        *names
    }


def test_a_name_is_there_in_the_versions_that_its_entry_gives():
    installed = fences.release(triton.__version__)
    for name, _, _, versions in ENTRIES:
        is_there = "." in name or name in tl.__all__
        if "until" not in versions:
            assert is_there == (
                installed >= fences.release(versions.get("since", "3.6"))
            )
        elif installed <= fences.release(versions["until"]):
            assert is_there


@pytest.mark.interpreter
@pytest.mark.parametrize(
    "name", [x for x in EXAMPLES if "gpu" not in EXAMPLES[x][0].classes]
)
def test_the_simulator_gives_the_same_output_and_finds_no_bug(name, tmp_path):
    block, output = EXAMPLES[name]
    (script := tmp_path / "example.py").write_text(block.body, encoding="utf-8")
    with tracing() as trace, contextlib.redirect_stdout(io.StringIO()) as printed:
        contextvars.copy_context().run(runpy.run_path, str(script))
    assert printed.getvalue() == output.body and not trace.findings


@pytest.mark.full
def test_every_example_compiles(tmp_path):
    code = "import runpy\n"
    for number, (block, _) in enumerate(EXAMPLES.values()):
        script = tmp_path / f"example{number}.py"
        script.write_text(
            block.body.replace("bounds_checked():", "torch.no_grad():"), "utf-8"
        )
        code += f"runpy.run_path({str(script)!r}, run_name={script.stem!r})\n"
    compiled = {one.module for one in compile_launches(code)}
    assert len(compiled) == len(EXAMPLES)


def test_an_entry_shows_the_installed_signature_and_its_lessons():
    html = language.language(PAGE, "arange", "float32").html
    text = re.sub("<[^>]+>", "", html)
    assert "tl.arange(start, end)" in text and "_semantic" not in text
    assert 'href="basics.html"' in html


def test_names_in_a_listing_lead_to_their_entries():
    html = language.linked(highlight("tl.store(tl.nothing, x.load, tl.max(x))"), PAGE)
    assert re.findall(r'href="\.\./reference/language/(.*?)"', html) == [
        "memory.html#load",
        "reductions.html#max",
    ]
