"""A record as rows of text, for the terminal and for the site."""

from snippets.bench import units
from snippets.bench.figures import Run, speedup, tie
from snippets.bench.records import IN_A_LOOP, CaseResults, Record

Row = dict[str, str]


def rows(record: Record, cases: list[CaseResults]) -> list[Row]:
    """One row a contender. One that was not timed has a "note" and no figures."""
    found: list[Row] = []
    for case in cases:
        if case.skipped:
            note = f"skipped: {case.skipped}"
            found.append({"case": case.label, "contender": "", "note": note})
        runs = [Run(name, r, record.ceilings) for name, r in case.results.items()]
        found += [{"case": case.label, **_figures(run, runs)} for run in runs]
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


def _figures(run: Run, runs: list[Run]) -> Row:
    clock, measures = run.result.clock, run.result.measures
    rivals = [other for other in runs if other.result.clock == clock]
    rank = _rank(run, rivals)
    row = {
        "contender": run.name if clock == "device" else f"{run.name} [{clock} clock]",
        "median": str(run.time),
        "spread": str(run.spread),
        "rank": f"{rank} ({clock})" if rank and len(rivals) < len(runs) else rank,
        **({"in a loop": str(run.in_a_loop.time)} if IN_A_LOOP[0] in measures else {}),
        "rate": str(run.bandwidth if run.limit == "bytes" else run.flop_rate),
        "of limit": f"{run.share} ({run.limit})",
        "peak memory": str(run.peak_memory),
        "error": str(run.error),
    }
    if run.result.launches is not None:
        row["launches"] = str(run.launches)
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
