"""A record as rows of text, for the terminal and for the site."""

from snippets.bench import units
from snippets.bench.figures import Run, speedup, tie
from snippets.bench.records import IN_A_LOOP, CaseResults, Record

Row = dict[str, str]

# What a table's column and a chart's axis both call each figure of a `Run`.
NAMES = {
    "time": "time",
    "bandwidth": "bandwidth",
    "flop_rate": "FLOP rate",
    "share": "share of the limit",
    "peak_memory": "peak memory",
    "error": "relative error",
    "launches": "launches",
}
RATES = {"bytes": "bandwidth", "FLOPs": "flop_rate"}


def case_name(case: CaseResults) -> str:
    """A case's label, or where that is a bare number, the number and what it counts."""
    if not (case.label.isdecimal() and case.params):
        return case.label
    number, what = f"{int(case.label):,}", next(iter(case.params))
    is_plural = what.endswith("s") and "_" not in what and number != "1"
    return f"{number} {what}" if is_plural else f"{what} = {number}"


def rows(record: Record, cases: list[CaseResults], first: str = "time") -> list[Row]:
    """One row a contender. One that was not timed has a "note" and no figures.

    The figure `first`, a key of NAMES or a measure, comes before the others.
    """
    results = [result for case in cases for result in case.results.values()]
    rates = {RATES[Run("", result, record.ceilings).limit] for result in results}
    shown = [rate for rate in RATES.values() if rate in {*rates, first}]
    lead = ["case", "contender", NAMES.get(first, first)]
    found: list[Row] = []
    for case in cases:
        if case.skipped:
            note = f"skipped: {case.skipped}"
            found.append({"case": case.label, "contender": "", "note": note})
        runs = [Run(name, r, record.ceilings) for name, r in case.results.items()]
        for run in runs:
            row = {"case": case.label, **_figures(run, runs, shown)}
            found.append({name: row[name] for name in lead if name in row} | row)
        for word, reasons in (("not run", case.absent), ("failed", case.failed)):
            found += [
                {"case": case.label, "contender": name, "note": f"{word}: {reason}"}
                for name, reason in reasons.items()
            ]
    return found


def columns(table: list[Row]) -> list[str]:
    """The names of the columns that any row fills, the note aside."""
    return [
        name for name in dict.fromkeys(k for r in table for k in r) if name != "note"
    ]


def _figures(run: Run, runs: list[Run], rates: list[str]) -> Row:
    clock, measures = run.result.clock, run.result.measures
    rivals = [other for other in runs if other.result.clock == clock]
    rank = _rank(run, rivals)
    row = {
        "contender": run.name if clock == "device" else f"{run.name} [{clock} clock]",
        NAMES["time"]: str(run.time),
        "spread": str(run.spread),
        "rank": f"{rank} ({clock})" if rank and len(rivals) < len(runs) else rank,
        **({"in a loop": str(run.in_a_loop.time)} if IN_A_LOOP[0] in measures else {}),
        **{NAMES[rate]: str(getattr(run, rate)) for rate in rates},
        NAMES["share"]: f"{run.share} ({run.limit})",
        NAMES["peak_memory"]: str(run.peak_memory),
        NAMES["error"]: str(run.error),
    }
    if run.result.launches is not None:
        row[NAMES["launches"]] = str(run.launches)
    return row | {
        name: str(run.measure(name)) for name in measures if name not in IN_A_LOOP
    }


def _rank(run: Run, rivals: list[Run]) -> str:
    best = min(rivals, key=lambda rival: rival.time)
    if not tie(run, best):
        return f"{speedup(best, run)} as long"
    if sum(tie(rival, best) for rival in rivals) > 1:
        return "tie"
    return "fastest" if len(rivals) > 1 else ""


def stamp(record: Record) -> str:
    """Where, when and with what the record was measured."""
    s, ceilings = record.stamp, record.ceilings
    liger = f", Liger Kernel {s.liger}" if s.liger else ""
    quick = ", a quick run" if record.quick else ""
    return (
        f"{s.card}, driver {s.driver}, {s.cuda}, torch {s.torch}, Triton {s.triton}"
        f"{liger}; host {s.cpu}; {s.date[:10]}{quick}. "
        f"Ceilings in that run: copy {units.Bandwidth(ceilings.copy_bytes)}, "
        f"16-bit matmul {units.FlopRate(ceilings.matmul_flops)}."
    )


def as_text(record: Record) -> str:
    """Every experiment of the record as an aligned table."""
    lines = [stamp(record)]
    for experiment, cases in record.experiments().items():
        table = rows(record, cases)
        names = columns(table)
        table.insert(0, {name: name for name in names})
        widths = {name: max(len(row.get(name, "")) for row in table) for name in names}
        lines += ["", f"{record.suite}/{experiment}"]
        for row in table:
            shown = names[:2] if "note" in row else names
            cells = [row.get(name, "").ljust(widths[name]) for name in shown]
            lines.append("  ".join(["", *cells, row.get("note", "")]).rstrip())
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")
