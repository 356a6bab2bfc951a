"""The figures that are worked out from the records, in pages and in the README."""

import copy
import re
from dataclasses import replace

import pytest

from scripts import pages
from scripts.directives import Page
from snippets import ops
from snippets.bench import records, store
from snippets.paths import PUBLISHED_RESULTS
from tests.support import ROOT

STEP = 'run("gpt2/peers/16 × 1024", "{}, CUDA graph")'
LEAD = 'speedup(run("{0}/peers/128256", "ops.{0}"), best_peer("{0}/peers/128256"))'
HEADLINES = [
    LEAD.format("softmax"),
    LEAD.format("cross_entropy"),
    'geomean(speedups("matmul/ops", "ops.matmul", "cuBLAS"))',
    'geomean(speedups("attention/forward", "ops.attention", "flash"))',
    'geomean(speedups("attention/forward", "ops.attention", "cuDNN"))',
    f"speedup({STEP.format('ours')}, {STEP.format('PyTorch')})",
    f"speedup({STEP.format('ours')}, {STEP.format('torch.compile')})",
]


@pytest.fixture
def page(tmp_path):
    cards = store.load(own=tmp_path)
    return Page("page.html", cards, cards[0])


def evaluated(expression, page):
    expanded = pages.expand(f"{{{{ {expression} }}}}", page)
    assert not expanded.problems
    return expanded.kept[0].html if expanded.kept else expanded.markdown


def test_the_readme_repeats_the_records(page):
    readme = (ROOT / "README.md").read_text("utf-8")
    shown = re.findall(r"\| (\S+×) \|$", readme, re.MULTILINE)
    assert shown == [evaluated(expression, page) for expression in HEADLINES]


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("geomean([2, 0.5, 8])", "2.00×"),
        ("size(72)", "72\N{NO-BREAK SPACE}B"),
        ("size(1500)", "1.50\N{NO-BREAK SPACE}kB"),
        ("verdict({})", "Not measured"),
        ("verdict({'a': True, 'b': True})", "Holds"),
        ("verdict({'a': False})", "Does not hold"),
        ("verdict({'a': True, 'b': False, 'c': True})", "Holds when a, or c"),
    ],
)
def test_means_sizes_and_verdicts(expression, shown, page):
    assert evaluated(expression, page) == shown


def test_text_from_a_record_stays_text(page):
    result = page.record("torch_compile").cases[0].results["default"]
    result.texts["kernels"] = "<script>{{ 1 }}</script>"
    call = 'recorded(run("torch_compile/modes/LSTM gates", "default"), "kernels")'
    assert "&lt;script&gt;{{ 1 }}" in evaluated(call, page)


def test_the_results_page_has_every_operation_and_every_record(built_site):
    html = (built_site / "reference/results.html").read_text("utf-8")
    boards = re.findall(r"figures scoreboard.*?</table>", html, re.DOTALL)
    for card in ("H100", "H200"):
        board = next(board for board in boards if f">{card}</caption>" in board)
        assert {row[0] for row in rows_of(board)[1:]} == set(ops.__all__)
    links = re.findall(r'href="([^"]+\.json)" download', html)
    offered = [records.read(built_site / "reference" / link) for link in links]
    published = [records.read(path) for path in PUBLISHED_RESULTS.glob("*/*.json")]
    assert all(record in offered for record in published)
    assert {record.suite for record in offered} == set(store.suite_names())


def test_a_readers_own_card_gets_a_table_and_its_records(page):
    mine = store.Card("<mine>", {"add": page.record("add")})
    page.cards.append(mine)
    entries = [("add", "", "add/ops/16-bit, 2^27"), ("matmul", "", "matmul/ops/8192³")]
    _, own_table = evaluated(f"scoreboard({entries})", page).split("&lt;mine&gt;")
    assert "<td>add</td>" in own_table and "matmul" not in own_table
    assert "&lt;mine&gt;" in evaluated("record_files()", page)
    assert records.as_json(page.record("add")) in page.downloads.values()


def rows_of(html):
    rows = re.findall(r"<tr>(.*?)</tr>", html)
    return [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in rows]


def test_a_card_is_set_against_the_reference_card(page):
    record = copy.deepcopy(page.record("add"))
    for case in record.cases:
        for name, result in case.results.items():
            case.results[name] = replace(result, median=result.median / 2)
    ceilings = replace(record.ceilings, copy_bytes=3 * record.ceilings.copy_bytes)
    page.cards[1:] = [
        store.Card("<mine>", {"add": replace(record, ceilings=ceilings)}),
        store.Card("unrelated", {"norms": page.record("norms")}),
    ]
    entries = [
        ("add", "add/ops/16-bit, 2^27", "ops.add"),
        ("matmul", "matmul/ops/8192³", "ops.matmul"),
    ]
    assert rows_of(evaluated(f"card_against_card({entries})", page)) == [
        ["work", "limit", "&lt;mine&gt;"],
        ["a copy", "bytes", "3.00×"],
        ["a large matmul", "FLOPs", "1.00×"],
        ["add", "bytes", "2.00×"],
        ["matmul", "FLOPs", "not measured"],
    ]


@pytest.mark.parametrize(
    "call",
    [
        'scoreboard([("add", "", "add/ops/16-bit, 2^27")])',
        'card_against_card([("add", "add/ops/16-bit, 2^27", "ops.add")])',
        "record_files()",
    ],
)
def test_the_results_page_marks_what_is_stale(call, page):
    before = evaluated(call, page).count("(stale)")
    old = replace(page.record("add"), code_hash="of other code")
    page.cards.append(store.Card("mine", {"add": old}))
    assert evaluated(call, page).count("(stale)") == before + 1
