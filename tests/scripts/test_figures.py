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

# The README's rows. `loop` is whether Python is counted.
OURS = 'our_run("{0}/peers/128256")'
PEER = 'best_peer("{0}/peers/128256", loop)'
LEAD = f"speedup({OURS}.in_a_loop if loop else {OURS}, {PEER})"
MEAN = 'geomean(speedups("{}", "ops.{}", "{}", loop))'
STEP = (
    'speedup(*(run("gpt2/loop/16 × 1024", name if loop else name + ", on the card")'
    ' for name in ("ours", "{}")))'
)
TOKEN = 'speedup(*(run("llama/peers/8B", name) for name in ("ours", "torch.compile")))'
HEADLINES = [
    LEAD.format("softmax"),
    LEAD.format("cross_entropy"),
    MEAN.format("matmul/ops", "matmul", "cuBLAS"),
    MEAN.format("attention/forward", "attention", "flash"),
    MEAN.format("attention/forward", "attention", "cuDNN"),
    STEP.format("PyTorch"),
    STEP.format("torch.compile"),
    f'{TOKEN} if loop else "not timed"',
]


@pytest.fixture
def page(tmp_path):
    cards = store.load(own=tmp_path)
    for card in cards:
        vars(card)["stale"] = set()  # whether or not a GPU run is due
    return Page("page.html", cards, cards[0])


def card_of(name, **found):
    card = store.Card(name, found)
    vars(card)["stale"] = set()
    return card


def evaluated(expression, page):
    expanded = pages.expand(f"{{{{ {expression} }}}}", page)
    assert not expanded.problems
    return expanded.kept[0].html if expanded.kept else expanded.markdown


def test_the_readme_repeats_the_records():
    cards = store.load(own=PUBLISHED_RESULTS)

    def figure(expression, loop):
        call = f"(lambda loop: {expression})({loop})"
        shown = evaluated(call, Page("page.html", cards, cards[0]))
        return "to be measured" if "unmeasured" in shown else shown

    readme = (ROOT / "README.md").read_text("utf-8")
    _, *shown = re.findall(r"\| ([\w '.×]+) \| ([\w '.×]+) \|$", readme, re.MULTILINE)
    assert shown == [(figure(one, False), figure(one, True)) for one in HEADLINES]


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
    board = next(board for board in boards if ">H100</caption>" in board)
    listed = set(re.findall(r'lessons/[\w-]+.html">(\w+)<', board.replace("<wbr>", "")))
    assert listed == {*ops.__all__} - {"quantize"}  # which PyTorch does not have
    assert any(">H200</caption>" in board for board in boards)
    found = re.findall(r'href="([^"]+\.json)" download="(.+?)"', html)
    links, names = zip(*found, strict=True)
    assert len(set(names)) == len(names) and "h200-softmax.json" in names
    offered = [records.read(built_site / "reference" / link) for link in links]
    published = [records.read(path) for path in PUBLISHED_RESULTS.glob("*/*.json")]
    assert all(record in offered for record in published)
    assert {record.suite for record in offered} <= set(store.suite_names())


def test_a_readers_own_card_gets_a_table_and_its_records(page):
    mine = card_of("<mine>", add=page.record("add"))
    page.cards.append(mine)
    entries = [("add", "", "add/ops/16-bit, 2^27"), ("matmul", "", "matmul/ops/8192³")]
    *_, own_table = evaluated(f"scoreboard({entries})", page).split("&lt;mine&gt;")
    assert ">add</a></td>" in own_table and "matmul" not in own_table
    assert "&lt;mine&gt;" in evaluated("record_files()", page)
    assert records.as_json(page.record("add")) in page.downloads.values()


def test_a_suite_with_no_record_gives_a_row_with_no_figures(page):
    del page.card.records["matmul"]
    entries = [("add", "", "add/ops/16-bit, 2^27"), ("matmul", "", "matmul/ops/8192³")]
    _, add, matmul, *_ = rows_of(evaluated(f"scoreboard({entries})", page))
    assert len(add) == 7 and len(matmul) == 3 and "to be measured" in matmul[2]


def test_a_row_shows_the_operation_that_it_names(page):
    case = "kv_cache/decoding/4 × 32768"
    entries = [(name, "", case) for name in ("attention", "paged_attention")]
    _, *rows = rows_of(evaluated(f"scoreboard({entries})", page))
    for (name, *_), row in zip(entries, rows, strict=False):
        assert row[2] == evaluated(f'run("{case}", "ops.{name}").time', page)
    assert rows[0][2] != rows[1][2]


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
        card_of("<mine>", add=replace(record, ceilings=ceilings)),
        card_of("unrelated", norms=page.record("norms")),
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
    page.cards[1].records["add"] = replace(record, code_hash="another")
    entries[1] = ("peer", "add/ops/16-bit, 2^27", "PyTorch")
    *_, ours, peer = rows_of(evaluated(f"card_against_card({entries})", page))
    assert (ours[2], peer[2]) == ("measured on other code", "2.00×")


@pytest.mark.parametrize(
    "call",
    [
        'scoreboard([("add", "", "add/ops/16-bit, 2^27")])',
        'card_against_card([("add", "add/ops/16-bit, 2^27", "ops.add")])',
        "record_files()",
    ],
)
def test_the_results_page_marks_what_is_stale(call, page):
    def notes():
        (block,) = pages.expand(f"{{{{ {call} }}}}", page).kept
        return re.findall(r"Stale: .*? since the (.*?)\.", block.html + block.after)

    assert notes() == []
    old = replace(page.record("add"), code_hash="of other code")
    page.cards.append(store.Card("mine", {"add": old}))
    assert notes() == ["mine measured these"]


KNOWN = 'run("add/ops/16-bit, 2^27", "ops.add")'
BEYOND_THE_RECORD = [
    'run("add/ops/16-bit, 2^27", "a new kernel").time',
    f'{KNOWN}.measure("a new measure")',
    f'claim("is instant", {KNOWN}.time < 0)',
]


@pytest.mark.parametrize("call", BEYOND_THE_RECORD)
def test_what_a_stale_record_cannot_bear_out_waits_for_a_run(call, page):
    known = f"{{{{ {KNOWN}.time }}}}"
    markdown = f"{known}\n\n{known} {{{{ {call} }}}}"
    assert pages.expand(markdown, page).problems

    page.card.stale.add("add")
    expanded = pages.expand(markdown, page)
    first, second = expanded.restore(expanded.markdown).split("\n\n")
    assert not expanded.problems
    assert first == evaluated(f"{KNOWN}.time", page) and first not in second
    assert second.count("to be measured") == 2
    assert ("is instant" in second) == call.startswith("claim")


def test_a_chart_that_waits_for_a_run_keeps_its_place_and_its_caption(page):
    markdown = '{{ chart("add/a new experiment") }}\nA caption.'
    assert pages.expand(markdown, page).problems

    page.card.stale.add("add")
    expanded = pages.expand(markdown, page)
    html = expanded.fill(expanded.restore(f"<p>{expanded.markdown}</p>"))
    assert "bench add</code>.</p><figcaption>A caption." in html
    assert not expanded.problems


@pytest.mark.parametrize("call", ['run("ad/ops/1", "x")', f"{KNOWN}.tim", "[][0]"])
def test_a_stale_record_excuses_no_other_mistake(call, page):
    page.card.stale.add("add")
    assert pages.expand(f"{{{{ {call} }}}}", page).problems


def race(page, **times):
    """A card on which we take `times`, on its clock and in a loop, and a peer 1."""
    record = copy.deepcopy(page.record("add"))
    (case,) = [case for case in record.cases if case.label == "16-bit, 2^27"]

    def timed(device, loop):
        measures = dict(zip(records.IN_A_LOOP, (loop, 0), strict=True))
        result = case.results["ops.add"]
        return replace(result, median=device, spread=0, measures=measures)

    record.cases[:] = [
        replace(
            case,
            experiment=name,
            results={"ops.add": timed(*pair), "PyTorch": timed(1, 1)},
        )
        for name, pair in times.items()
    ]
    card = replace(card_of("H100", add=record), is_reference=True)
    vars(card)["stale"] = set()
    return Page("page.html", [card], card)


def test_losses_on_either_clock_are_counted_and_the_largest_come_first(page):
    page = race(page, won=(0.5, 0.5), tied=(1.01, 1), lost=(2, 2), python=(0.5, 4))
    assert evaluated("tally()", page) == "2 wins, 1 ties and 1 losses"
    assert evaluated("tally(True)", page) == "1 wins, 1 ties and 2 losses"
    rows = rows_of(evaluated("largest_losses(5)", page))[1:]
    assert [row[1].split(":")[0] for row in rows] == ["python", "lost"]
    assert [re.sub("<.*?>", "", cell) for cell in rows[0][-2:]] == [
        "▲ 2.00×",
        "▼ 0.250×",
    ]


def test_call_costs_set_experiments_side_by_side(page):
    page = race(page, forward=(2, 2), both=(0.5, 0.5))
    _, row = rows_of(evaluated('call_costs("forward", "both")', page))
    assert [re.sub("<.*?>", "", row[at]) for at in (3, 6)] == ["▼ 0.500×", "▲ 2.00×"]
    assert evaluated('worst_call_cost("forward")', page) == "2.00×"
