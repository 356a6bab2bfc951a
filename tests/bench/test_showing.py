"""A record as a table and as a chart."""

from dataclasses import replace

import pytest
from matplotlib.colors import to_hex

from snippets.bench import plots, records, tables
from snippets.paths import PUBLISHED_RESULTS
from tests.bench.test_records import FORMAT_1


def record_of(timings, labels=("only",)):
    """A record whose cases each have these contenders: name to (clock, seconds)."""
    record = records.read(FORMAT_1)
    case = record.cases[0]
    result = next(iter(case.results.values()))
    results = {
        name: replace(result, clock=clock, median=median, spread=0.0)
        for name, (clock, median) in timings.items()
    }
    cases = [replace(case, label=label, results=results) for label in labels]
    return replace(record, cases=cases)


def ranks(timings):
    record = record_of(timings)
    return [row["rank"] for row in tables.rows(record, record.cases)]


@pytest.mark.parametrize(("sizes", "head"), [("12345", "n"), ("12344", "case")])
def test_cases_that_share_a_place_are_not_joined_by_a_line(sizes, head):
    record = record_of({"a": ("device", 1.0)}, labels="vwxyz")
    pairs = zip(record.cases, sizes, strict=True)
    cases = [replace(case, params={"n": int(size)}) for case, size in pairs]
    rows = plots.rows(replace(record, cases=cases), cases[0].experiment, plots.Chart())
    assert next(iter(rows[0])) == head


def test_a_rank_names_its_clock_only_where_there_are_several():
    wall = {"a": ("wall", 3.0), "b": ("wall", 6.0)}
    assert ranks(wall) == ["fastest", "2.00× as long"]
    both = wall | {"c": ("graph", 1.0), "d": ("graph", 1.0), "e": ("device", 1.0)}
    assert ranks(both) == [
        "fastest (wall)", "2.00× as long (wall)", "tie (graph)", "tie (graph)", "",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("y", "head", "unit"),
    [
        ("bandwidth", "bandwidth", "GB/s"),
        ("flop_rate", "FLOP rate", "TFLOP/s"),  # though memory is the limit here
        ("peak_memory", "peak memory", "MB"),
    ],
)
def test_a_table_has_its_charts_names_units_and_values(y, head, unit):
    record = records.read(PUBLISHED_RESULTS / "h100/softmax.json")
    chart = plots.Chart(y, rename={"ops.softmax": "ours"}, xlabel="width, of 256M")
    rows = plots.rows(record, "sweep", chart)
    (axes,) = plots.draw(record, "sweep", chart).axes
    assert tables.columns(rows)[:3] == ["width", "contender", head]
    assert axes.get_ylabel().startswith(head)
    assert unit in axes.get_ylabel() + axes.yaxis.get_major_formatter()(5e8)
    assert rows[0][head].endswith(unit)
    assert {text.get_text() for text in axes.texts} == {
        f"width: {row['width']}\n{row['contender']}: {row[head]}" for row in rows
    }
    assert {"4K (4,096)", "50,257"} <= {row["width"] for row in rows}
    assert rows[0]["contender"] == axes.get_legend_handles_labels()[1][0] == "ours"


def test_a_name_given_for_one_case_is_not_used_of_the_others():
    record = records.read(PUBLISHED_RESULTS / "h100/cuda_vs_triton.json")
    chart = plots.Chart(cases=["transpose"], rename={"CUDA, tuned": "padded"})
    rows = plots.rows(record, "twins", chart)
    assert [r["case"] for r in rows if r["contender"] == "padded"] == ["transpose"]


def test_two_peers_in_one_chart_never_share_a_colour():
    names = ["a loop", "PyTorch", "cuBLAS", "ops", "flash"]
    record = record_of(dict.fromkeys(names, ("device", 1.0)), ["only"])
    figure = plots.draw(record, record.cases[0].experiment, plots.Chart("time"))
    colours = [to_hex(bar.get_facecolor()) for bar in figure.axes[0].patches]
    assert len(set(colours)) == len(names)
    assert colours[1::2] == [plots.COLOURS["orange"], plots.COLOURS["blue"]]


def test_variants_share_a_colour_unless_several_cases_must_be_compared():
    def colours(*labels):
        timings = dict.fromkeys(["a", "a, tuned", "b"], ("device", 1.0))
        record = record_of(timings, labels)
        figure = plots.draw(record, record.cases[0].experiment, plots.Chart("time"))
        return [bar.get_facecolor() for bar in figure.axes[0].patches]

    plain, tuned, other = colours("only")
    assert plain == tuned != other
    assert len(set(colours("one", "two"))) == 3
