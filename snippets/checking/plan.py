"""Choose the trials, by what the earlier ones showed, and gather them in a report."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from snippets.checking import calls, floor, stopping, subject, trials
from snippets.checking.examiner import Counting, Examiner, NotCheckedError, TooMuchWork
from snippets.checking.report import Cost, Report, Row
from snippets.checking.trials import HUGE, Change, Trial
from snippets.compiling.checking import RefusedError, compiling_too
from snippets.compiling.compiler import USUAL_TARGETS
from snippets.errors import UserError
from snippets.running import failures
from snippets.running.stand_in import gpu_stand_in
from snippets.simulator.launches import SECTOR_BYTES
from snippets.simulator.tracer import tracing
from snippets.triton_hooks.twofold import Call, forget_tuning

# The round one that a first test would use comes first, and then the awkward ones.
SIZES = (64, 1, 3, 33, 129, 256, 521, 1025, 4099)
# In the interpreter's steps: where a trial is given up, what a larger size may be
# expected to take, and what suits the many trials of layouts and values.
MOST_STEPS, AFFORDABLE, CHEAP = 30_000, 4_000, 600
MOST_ELEMENTS = 2**22
LARGE, SMALL = 256, 2**-10
# The likeliest cause of wrong values in a trial, by its lesson.
HINTS = {
    "strides": "The same values pass when contiguous, so a stride is ignored.",
    "precision": "Does something overflow? float16 ends at 65,504, just under 256².",
    "overflow": "Does something overflow? exp does from 89 on.",
    "padding": "Do masked lanes count as 0 in a maximum?",
}


def _show(row: Row) -> None:
    print(row, flush=True)


def check_here(
    path: Path,
    sizes: Sequence[int] = (),
    large: int | None = None,
    targets: Sequence[str] = USUAL_TARGETS,
    show: Callable[[Row], None] = _show,
) -> Report:
    """Check a file in this process, which must be able to compile for any `targets`.

    `sizes` replace the usual ones. `show` is given each row as soon as it is known.
    """
    report = Report()

    def note(text: str) -> None:
        if text not in report.notes:
            report.notes.append(text)

    with gpu_stand_in(lambda text: None, strict=True) as placement:
        most_steps = math.inf if sizes else MOST_STEPS
        examiner = Examiner(_loaded(path), placement, note, most_steps)
        try:
            _Plan(examiner, report, targets, show).follow(sizes, large)
        except NotCheckedError as error:
            report.obstacle = f"{error}."
    report.gradients = bool(examiner.wanted)
    return report


def _loaded(path: Path) -> subject.Subject:
    advice = 'Keep its own tests and benchmarks under `if __name__ == "__main__":`'
    try:
        with Counting(AFFORDABLE).recording() as trace:
            return subject.load(path)
    except TooMuchWork:
        raise UserError(f"{path} runs large kernels as it loads. {advice}") from None
    except (Exception, SystemExit) as error:
        why = failures.show(error)
        if trace.n_launches or isinstance(error, SystemExit):
            raise UserError(f"{path} stopped as it loaded: {why}\n{advice}") from None
        own = isinstance(error, UserError)
        raise UserError(why if own else f"{path} stopped as it loaded: {why}") from None


class _Plan:
    def __init__(
        self,
        examiner: Examiner,
        report: Report,
        targets: Sequence[str],
        show: Callable[[Row], None],
    ) -> None:
        self.examiner, self.report = examiner, report
        self.targets, self.show = targets, show
        self.subject, self.spent = examiner.subject, examiner.spent
        # Every size is compiled for one card, since sizes choose constants.
        self.first_target = [x for x in targets if x == "sm_90"] or targets[:1]

    def add(self, row: Row | None) -> None:
        if row:
            self.report.rows.append(row)
            self.show(row)

    def follow(self, sizes: Sequence[int], large: int | None) -> None:
        self.try_sizes(sizes)
        if not self.spent:
            if not self.report.having("FAIL"):
                advice = "Mend what the rows say, or name other sizes with --sizes"
                raise NotCheckedError(f"no size ran. {advice}")
            return
        if not self.examiner.launched:
            raise NotCheckedError("mine launches no Triton kernel")
        cheap = [size for size, one in self.spent.items() if one.steps <= CHEAP]
        cheap = [size for size in cheap if size > 3] or [next(iter(self.spent))]
        # Odd if that is accepted. Layouts need two blocks, and sums overflow when long.
        self.try_layouts(max(cheap, key=lambda n: (n % 2, n if n < 256 else -n)))
        self.try_values(max(cheap, key=lambda n: (n % 2, n)))
        if self.targets:
            self.compile({next(iter(self.spent)), max(self.spent)})
        if self.report.is_right:
            self.count(large)

    def try_sizes(self, chosen: Sequence[int]) -> None:
        for size in sorted(chosen, key=lambda size: size < 4) or SIZES:
            if not chosen and self.is_too_large(size):
                return
            row = self.examiner.run(Trial(f"size {size:,}", size), self.first_target)
            self.add(row)
            if row and row.words.startswith("too slow") and size > 64 and not chosen:
                return
            # Once it is known to be wrong, the slow sizes would add nothing.
            failed = [row.status == "FAIL" for row in self.report.rows]
            if failed[0] or (size > 256 and any(failed)):
                return

    def is_too_large(self, size: int) -> bool:
        """By how the work grew between the two largest sizes so far."""
        known = sorted(known for known in self.spent if 3 < known < size)
        if len(known) < 2:
            return False
        low, high = known[0], known[-1]

        def grown(measure: Callable[[int], float]) -> float:
            rate = math.log(max(measure(high) / max(measure(low), 1), 1), high / low)
            return measure(high) * (size / high) ** min(max(rate, 1), 3)

        def elements(size: int) -> int:
            return sum(map(torch.numel, self.subject.arguments(size).tensors.values()))

        steps = grown(lambda size: self.spent[size].steps)
        return steps > AFFORDABLE or grown(elements) > MOST_ELEMENTS

    def each_input(self, trial: Trial, together: bool) -> list[Row]:
        """The trial on each floating input alone, and then on all at once."""
        names = tuple(self.subject.arguments(trial.size).floats)
        groups = [(name,) for name in names] + [names] * (together and len(names) > 1)
        rows = []
        for group in groups:
            who = group[0] if len(group) == 1 else "every input"
            one = replace(trial, label=trial.label.format(who), named=group)
            row = self.examiner.run(one)
            if row and not (row.status == "skipped" and trial.rescaled):
                rows.append(row)
            if row and row.status == "FAIL":
                break
        return rows

    def add_as_one(self, label: str, rows: list[Row]) -> None:
        """One row says that all passed. Otherwise the first that did not tells why."""
        if odd := [row for row in rows if row.status != "ok"]:
            self.add(next((row for row in odd if row.status == "FAIL"), odd[0]))
        elif rows:
            self.add(rows[0] if len(rows) == 1 else Row(label, "ok"))

    def try_layouts(self, size: int) -> None:
        layouts = trials.LAYOUTS | {"misaligned": trials.misaligned}
        hint = HINTS["strides"]
        for words, change in layouts.items():
            trial = Trial(f"{{}} {words}", size, change, lesson="strides", hint=hint)
            rows = self.each_input(trial, together=True)
            self.add_as_one(f"each input {words}", rows)
        if self.examiner.wanted:
            incoming = trials.LAYOUTS | {"expanded": trials.expanded}
            found = [
                self.examiner.run(
                    replace(trial, label=f"incoming gradient {k}", incoming=x)
                )
                for k, x in incoming.items()
            ]
            self.add_as_one("incoming gradients with strides", [*filter(None, found)])

    def try_values(self, size: int) -> None:
        def trial(words: str, change: Change, lesson: str) -> Trial:
            plain = Trial(f"{{}} {words}", size, change, rescaled=True)
            return replace(plain, lesson=lesson, hint=HINTS.get(lesson, ""))

        floats = self.subject.arguments(size).floats
        names = tuple(floats)
        halves = [k for k, x in floats.items() if x.dtype == torch.float16]
        lesson = "precision" if halves else "overflow"
        large = trial(f"near ±{LARGE}", trials.near(LARGE), lesson)
        rows = self.each_input(large, together=False)
        if not rows:  # the exact result overflows too
            large = trial("near ±16", trials.near(16), lesson)
            rows = self.each_input(large, together=False)
        harsh = [replace(large, label=large.label.format("every input"), named=names)]
        harsh *= len(names) > 1
        harsh += [
            replace(large, label=f"{k} near {HUGE:,}", change=trials.huge, named=(k,))
            for k in halves
        ]
        for one in harsh:
            if all(row.status == "ok" for row in rows):
                rows += self.harsh_failure(one)
        self.add_as_one(large.label.format("each input"), rows)
        for one in (
            trial("near ±0.001", trials.near(SMALL), "values"),
            trial("all negative", trials.negative, "padding"),
        ):
            rows = self.each_input(one, together=False)
            self.add_as_one(one.label.format("each input"), rows)

    def harsh_failure(self, trial: Trial) -> list[Row]:
        """A trial that asks much asks only as much as the reference can do itself."""
        row = self.examiner.run(trial)
        if not row or row.status != "FAIL":
            return []
        arguments = self.subject.arguments(trial.size)
        changed = {k: trial.change(arguments.floats[k].detach()) for k in trial.named}
        large = arguments.replacing({k: x for k, x in changed.items() if x is not None})
        try:
            results = calls.forward(self.subject.reference, large).returned
        except Exception:
            return [row]
        if all(x.double().isfinite().all() for x in results):
            return [row]
        self.examiner.note(
            f"With {trial.label} it overflows, but so does reference in that dtype."
        )
        return []

    def compile(self, sizes: set[int]) -> None:
        """Only the smallest is also run. At the others, what follows may fail."""
        refusals: dict[str, RefusedError] = {}
        binaries: list[Any] = []

        def keep(refused: RefusedError) -> None:
            refusals.setdefault(refused.target, refused)

        def run(call: Call, binary: Any) -> None:
            binaries.append(binary)
            if is_run:
                failures.interpret(call, binary)

        for size in sorted(sizes):
            arguments, wanted = self.subject.arguments(size), self.examiner.wanted or ()
            forget_tuning()  # each card may take another configuration
            is_run = size == min(sizes)
            with (
                nullcontext() if is_run else suppress(Exception),
                tracing(),
                compiling_too(self.targets, keep, run),
            ):
                mine = calls.forward(self.subject.mine, arguments, wanted)
                calls.backward(mine, calls.random_gradients(mine, lambda x: None))
        if not (refusals or any(binaries)):  # those of `ops` are not compiled
            return
        if fine := [target for target in self.targets if target not in refusals]:
            self.add(Row(f"compiled for {', '.join(fine)}", "ok"))
        for target, refused in refusals.items():
            self.add(stopping.of_refusal(f"compiled for {target}", refused))

    def count(self, large_size: int | None) -> None:
        """At a round size if there is one: an odd one wastes sectors, whoever wrote."""
        size = max(self.spent, key=lambda size: (size % 16 == 0, size))
        spent = self.spent[size]
        counter = floor.Counter(
            self.subject, self.examiner.written, spent.unread, spent.itemsizes
        )
        try:
            least = counter.work(size, "cuda")
            large = counter.large(least, large_size)
        except Exception as error:
            self.examiner.note(f"Its bytes were not counted: {stopping.gist(error)}")
            return
        if moved := spent.traffic.bytes_moved:
            used = moved / (spent.traffic.sectors * SECTOR_BYTES)
            h100 = floor.on_an_h100(large)
            self.report.cost = Cost(least, spent.launches, moved, used, large, h100)
