"""A record as a table and as a chart."""

from dataclasses import replace

from snippets.bench import plots, records, tables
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


def test_a_rank_names_its_clock_only_where_there_are_several():
    wall = {"a": ("wall", 3.0), "b": ("wall", 6.0)}
    assert ranks(wall) == ["fastest", "2.00× as long"]
    both = wall | {"c": ("graph", 1.0), "d": ("graph", 1.0), "e": ("device", 1.0)}
    assert ranks(both) == [
        "fastest (wall)", "2.00× as long (wall)", "tie (graph)", "tie (graph)", "",
    ]  # fmt: skip


def test_variants_share_a_colour_unless_several_cases_must_be_compared():
    def colours(*labels):
        timings = dict.fromkeys(["a", "a, tuned", "b"], ("device", 1.0))
        record = record_of(timings, labels)
        figure = plots.draw(record, record.cases[0].experiment, plots.Chart("time"))
        return [bar.get_facecolor() for bar in figure.axes[0].patches]

    plain, tuned, other = colours("only")
    assert plain == tuned != other
    assert len(set(colours("one", "two"))) == 3
