"""The generated reference pages: the API, the commands and the glossary."""

import ast
import inspect
import re
from html import unescape

import pytest

from scripts import glossary, plain_text
from scripts.directives.api import api
from scripts.directives.commands import commands
from snippets import inspection, ops
from snippets.paths import PACKAGE
from tests.support import ROOT

TERMS = (ROOT / "docs" / glossary.SOURCE).read_text("utf-8")
PUBLIC = [(module, name) for module in (ops, inspection) for name in module.__all__]


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", "", html)).split())


def section(html, anchor):
    (found,) = re.findall(rf'<h\d id="{anchor}">.*?</h\d>(.*?)(?=<h\d|\Z)', html, re.S)
    return text_of(found)


@pytest.mark.parametrize(("module", "name"), PUBLIC, ids=[name for _, name in PUBLIC])
def test_every_public_name_has_its_entry(built_site, module, name):
    shown = section((built_site / "reference/api.html").read_text("utf-8"), name)
    value = getattr(module, name)
    for paragraph in re.split(r"\n\n|\n- ", inspect.getdoc(value).replace("`", "")):
        assert " ".join(paragraph.removeprefix("- ").split()) in shown
    if inspect.isfunction(value):
        definition = re.search(r"def .*?\)(?= ->)", shown)[0]
        arguments = ast.parse(f"{definition}: pass").body[0].args
        real = inspect.signature(value).parameters
        assert [x.arg for x in arguments.args + arguments.kwonlyargs] == list(real)
        defaults = arguments.defaults + arguments.kw_defaults
        assert [ast.literal_eval(default) for default in defaults] == [
            p.default for p in real.values() if p.default is not p.empty
        ]


def test_a_class_shows_its_fields_and_properties():
    shown = text_of(api(None, "snippets.inspection.traces", "Traffic"))
    assert "bytes_read: int" in shown and "bytes_moved: int" in shown
    assert "__add__" not in shown


def test_a_name_that_is_missing_or_has_no_docstring_is_refused():
    with pytest.raises(LookupError, match="no function or class called divide"):
        api(None, "snippets.ops", "divide")
    with pytest.raises(LookupError, match="run is public, and needs a docstring"):
        api(None, "snippets.commands.serve", "run")


def test_only_backticks_and_lists_mean_anything():
    assert plain_text.paragraphs("a <b> & `x < y`\nz\n\n- one\n  more\n- two") == (
        "<p>a &lt;b&gt; &amp; <code>x &lt; y</code> z</p>"
        "<ul><li>one more</li><li>two</li></ul>"
    )


def test_every_verb_has_its_section():
    verbs = [path.stem for path in sorted(PACKAGE.glob("commands/[!_]*.py"))]
    page = commands(None)
    assert re.findall(r"^## `(\w+)`$", page, re.MULTILINE) == verbs
    assert "### `exercise check`" in page


def test_new_code_appears_by_itself_and_its_text_stays_text(project):
    words = "<i>a</i> *b* [c](d.md) {{ e }} $f$"
    project.write(
        "snippets/commands/polish.py",
        f'"""{words}"""\n'
        "def configure(parser):\n"
        "    parser.add_argument('--coats', default=3, help='%(default)s is <100%%')\n"
        "def run(args): pass\n",
    )
    project.write(
        "snippets/extra.py",
        '__all__ = ["shine"]\n'
        f'def shine(x: dict[str, int], *, by: tuple = (1, 2)): """{words}"""\n',
    )
    html = project.html('{{ api("snippets.extra") }}\n\n{{ commands() }}')
    assert section(html, "shine") == (
        f"def shine(x: dict[str, int], *, by: tuple = (1, 2)) {words}"
    )
    verb = section(html, "polish")
    assert verb.startswith(f"{words}triton-measured polish [--coats COATS]")
    assert verb.endswith("3 is <100%")


def test_every_term_is_on_the_glossarys_page_with_its_link(built_site):
    html = (built_site / "reference/glossary.html").read_text("utf-8")
    entries = dict(re.findall(r"<dt id=[^>]+>(.*?)</dt>\s*<dd>(.*?)</dd>", html, re.S))
    assert list(entries) == [term.name for term in glossary.terms(TERMS)]
    for term in glossary.terms(TERMS):
        assert term.means.replace("`", "") in text_of(entries[term.name])
        assert f'href="../{term.taught.replace(".md", ".html")}"' in entries[term.name]


def test_no_words_bring_up_two_terms():
    words = [one for term in glossary.terms(TERMS) for one in term.hover]
    assert len(words) == len(set(words))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('means = "A team."', "[warp] needs `means` and `taught`"),
        ('means = ""\ntaught = ""\nhover = "warp"', "`hover` of [warp] must be a list"),
    ],
)
def test_a_faulty_term_is_refused_by_name(entry, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        glossary.terms(f"[warp]\n{entry}")


def test_a_term_that_is_taught_nowhere_fails_the_build(project):
    project.write(
        f"docs/{glossary.SOURCE}", '[warp]\nmeans = "A team."\ntaught = "page.md#gone"'
    )
    build = project.build("{{ glossary() }}")
    assert build.returncode and "#gone" in build.stderr
