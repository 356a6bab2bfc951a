"""Time `mine` on this machine's GPU, beside the reference and `torch.compile`."""

import functools
import statistics
from pathlib import Path

import torch

from snippets.bench import card, timing
from snippets.bench.checking import relative_error
from snippets.bench.store import short_name
from snippets.bench.suite import Contender
from snippets.bench.units import Percent, Seconds
from snippets.checking import calls, comparing, stopping, subject
from snippets.checking.report import Report, Row, Work
from snippets.checking.subject import Arguments, Subject

# As a norm, in steps of the coarsest format: TF32 at best, since a card may use it.
ALLOWED_STEPS = 8


def time_on_card(path: Path, work: Work, report: Report, device: str = "cuda") -> None:
    """Add the forward pass's times to `report`, unless the card shows it wrong."""
    label = f"size {work.size:,} on the GPU"
    checked = subject.load(path)
    try:
        row = _agreement(label, checked, checked.arguments(work.size, device))
    except Exception as error:  # from `inputs` or `reference`, or out of memory
        row = Row(label, "skipped", stopping.gist(error))
    report.rows.append(row)
    if row.status in ("skipped", "refused"):
        report.notes.append("Nothing was timed: choose another size with --large.")
    if row.status != "ok":
        return
    functions = {
        "mine": checked.mine,
        "reference": checked.reference,
        "torch.compile": torch.compile(checked.reference),
    }
    contenders = {}
    for name, function in functions.items():
        values = checked.arguments(work.size, device).values.values()
        run = torch.no_grad()(functools.partial(function, *values))
        try:
            run()  # it compiles, and tunes
            contenders[name] = Contender(run)
        except Exception as error:
            report.notes.append(f"{name} was not timed: {stopping.gist(error)}")
    ceilings = card.ceilings()
    floor, _ = work.floor(ceilings.copy_bytes, ceilings.matmul_flops)
    name = short_name(torch.cuda.get_device_name())
    lines = [f"On this {name}, by the card's time, the floor is {Seconds(floor)}:"]
    for name, times in timing.time_all(contenders, quick=False).items():
        low, median, high = statistics.quantiles(times)
        lines.append(
            f"  {name:14}{Seconds(median)!s:>9} ± {Percent((high - low) / median)!s:6}"
            f"{Percent(floor / median)!s:>6} of the limit"
        )
    report.timings = "\n".join(lines)


def _agreement(label: str, checked: Subject, arguments: Arguments) -> Row:
    """What only a card and a real size can show: a race, or an offset that wraps."""
    before = calls.copied(arguments)
    try:
        mine = calls.forward(checked.mine, arguments)
        torch.cuda.synchronize()
    except torch.OutOfMemoryError:
        raise
    except Exception as error:
        return stopping.of_error(label, error)
    _, theirs = calls.in_widest(
        lambda given: calls.forward(checked.reference, given), before
    )
    written = [k for k, x in before.tensors.items() if calls.differs(x, mine.after[k])]
    got = mine.returned if mine.returned and theirs.returned else []
    got = got or [mine.after[name] for name in written]
    exact = theirs.returned or [theirs.after[name] for name in written]
    dtypes = [x.dtype for x in (*got, *before.floats.values())]
    allowed = ALLOWED_STEPS * max(comparing.step_of(dtypes), comparing.TF32_STEP)
    for result, right in zip(got, exact, strict=False):
        defined = right.isfinite()
        if not result.is_floating_point():  # a tie may fall either way
            off, most = (result != right).double().mean().item(), comparing.GROSS
        else:
            off = relative_error([result.double()[defined]], [right[defined]])
            most = allowed
        if off > most:
            return Row(label, "FAIL", f"a result is off by {off:.2g} of its size")
    return Row(label, "ok")
