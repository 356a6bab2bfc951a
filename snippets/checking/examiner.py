"""Run one trial on the simulator, and say how it ended."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch

from snippets.checking import calls, comparing, stopping
from snippets.checking.calls import Outcome, Truth
from snippets.checking.comparing import Expected
from snippets.checking.report import Row
from snippets.checking.subject import Arguments, Subject
from snippets.checking.trials import Trial, expanded
from snippets.compiling.checking import compiling_too
from snippets.errors import UserError
from snippets.running import failures
from snippets.running.placement import Placement
from snippets.running.tracing import check_places
from snippets.simulator.launches import Program, Traffic
from snippets.simulator.tracer import Recorder
from snippets.triton_hooks.twofold import Call

LANES_A_STEP = 4096
# These are bugs only if they show in a result: a scratch tensor may be part written.
EXCUSABLE = ("never written", "empty grid")
# By the type of a `tl.dot`'s operands, as the compiler names it.
DOT_STEPS = {
    "f32": comparing.TF32_STEP,
    "f16": comparing.step_of([torch.float16]),
    "bf16": comparing.step_of([torch.bfloat16]),
}


class TooMuchWork(BaseException):
    """No Exception, so that nothing catches it on its way out of a kernel."""


class NotCheckedError(UserError):
    """Nothing is known to be wrong, but the check cannot go on."""


class Counting(Recorder):
    """Counts steps of the interpreter's work, each about a thousandth of a second."""

    def __init__(self, most: float) -> None:
        super().__init__()
        self.most, self.steps = most, 0.0

    def program(self, program: Program) -> None:
        super().program(program)
        self._spend(1)

    def access(self, addresses: Any, *rest: Any) -> Any:
        self._spend(1 + addresses.size / LANES_A_STEP)
        return super().access(addresses, *rest)

    def _spend(self, steps: float) -> None:
        self.steps += steps
        if self.steps > self.most:
            raise TooMuchWork


@dataclass(frozen=True)
class Spent:
    """What a trial that passed took. All but `steps` are of the forward pass."""

    steps: float
    launches: int
    traffic: Traffic
    unread: frozenset[str]  # arguments that are only written
    itemsizes: list[int]  # of each result; 0 if it lies in an argument


class Examiner:
    """It learns from each trial what `mine` does: which dots, writes and gradients."""

    def __init__(
        self,
        subject: Subject,
        placement: Placement,
        note: Callable[[str], None],
        most_steps: float,
    ) -> None:
        self.subject, self.placement = subject, placement
        self.note, self.most_steps = note, most_steps
        self.spent: dict[int, Spent] = {}  # by size
        self.launched = False
        self.wanted: list[str] | None = None  # the arguments that have gradients
        self.written: set[str] = set()
        self.dot_step = 0.0
        self._usual: dict[str, float] = {}

    def run(self, trial: Trial, targets: Sequence[str] = ()) -> Row | None:
        """None if the trial's change applies to no input. Launches go to `targets`."""
        try:
            arguments = self.subject.arguments(trial.size)
        except Exception as error:
            return Row(trial.label, "skipped", f"inputs raised {stopping.gist(error)}")
        floats = {k: x.detach() for k, x in arguments.floats.items()}
        changed = {k: trial.change(floats[k]) for k in trial.named if k in floats}
        new = {name: x for name, x in changed.items() if x is not None}
        if len(new) < min(len(trial.named), 2):
            return None
        try:
            return self._run(trial, arguments.replacing(new), targets)
        except TooMuchWork:
            return Row(trial.label, "skipped", "too slow to simulate")

    @contextmanager
    def simulating(self, targets: Sequence[str]) -> Iterator[Counting]:
        recorder = Counting(self.most_steps)
        with ExitStack() as stack:
            stack.enter_context(recorder.recording())
            if targets:
                refuse = failures.raise_as_the_card_would
                launch = functools.partial(self._launch, recorder)
                stack.enter_context(compiling_too(targets, refuse, launch))
            yield recorder

    def _launch(self, recorder: Recorder, call: Call, binary: Any) -> None:
        check_places(call, self.placement, recorder.trace)
        listing = binary.asm.get("ttir", "") if binary else ""
        for dot, kind in re.findall(r"(tt\.dot .*?\d)x([a-z]+\d+)> \*", listing):
            if kind != "f32" or re.search(r"inputPrecision = tf32\b", dot):
                self.dot_step = max(self.dot_step, DOT_STEPS.get(kind, 0.0))
        failures.interpret(call, binary)

    def _run(self, trial: Trial, arguments: Arguments, targets: Sequence[str]) -> Row:
        before = calls.copied(arguments)
        asked = [name for name, x in arguments.floats.items() if x.requires_grad]
        wanted = [] if trial.rescaled else asked or self.wanted or []
        try:
            with self.simulating(targets) as recorder:
                mine = calls.forward(self.subject.mine, arguments, wanted)
                forward = recorder.trace.n_launches, recorder.trace.traffic
                moved = {k: recorder.traffic(x) for k, x in mine.after.items()}
                written = {
                    name
                    for name, x in before.tensors.items()
                    if moved[name].bytes_written or calls.differs(x, mine.after[name])
                }
                calls.backward(mine, calls.random_gradients(mine, trial.incoming))
        except (Exception, SystemExit) as error:
            if isinstance(error, failures.NotSimulatedError):
                raise NotCheckedError(str(error)) from error
            return stopping.of_error(trial.label, error, trial.lesson)
        findings = recorder.trace.findings
        for finding in findings:
            if finding.kind not in EXCUSABLE:
                return stopping.of_finding(trial.label, finding, trial.lesson)
        self.launched |= bool(recorder.trace.n_launches)
        self.written |= written
        row = self._judge(trial, before, mine, wanted)
        if row.status == "FAIL" and findings:
            return stopping.of_finding(trial.label, findings[0], trial.lesson)
        if row.status == "ok" and trial.size not in self.spent:
            unread = frozenset(k for k in self.written if not moved[k].bytes_read)
            given = [x.untyped_storage() for x in mine.after.values()]
            itemsizes = [
                x.element_size() * (x.untyped_storage() not in given)
                for x in mine.returned
            ]
            self.spent[trial.size] = Spent(recorder.steps, *forward, unread, itemsizes)
        if row.status == "ok" and self.wanted is None:
            self.wanted = asked or self._with_gradients(trial.size, targets)
            if self.wanted and not asked:
                del self.spent[trial.size]
                return self._run(trial, self.subject.arguments(trial.size), targets)
        return row

    def _with_gradients(self, size: int, targets: Sequence[str]) -> list[str]:
        """Where no input asks for one: those to which `mine` has a backward pass."""
        arguments = self.subject.arguments(size)
        names = [k for k, x in arguments.floats.items() if x.element_size() > 1]
        try:
            with self.simulating(targets):
                mine = calls.forward(self.subject.mine, arguments, names)
            calls.forward(self.subject.reference, calls.copied(arguments), names)
        except Exception:
            return []
        if not calls.has_own_backward(mine):
            return []
        try:
            with self.simulating(targets):
                calls.backward(mine, calls.random_gradients(mine, lambda x: None))
        except Exception as error:
            row = stopping.of_error("", error)
            if row.status == "refused" or "autograd" in str(error):
                self.note(f"Its backward pass was left out: {row.words}")
                return []
            return names  # the trial will meet it again, and report it
        if without := [name for name in names if name not in mine.gradients]:
            self.note(f"It gives no gradient for {', '.join(without)}.")
        return [*mine.gradients]

    def _judge(
        self, trial: Trial, before: Arguments, mine: Outcome, wanted: list[str]
    ) -> Row:
        tensors = [*before.floats.values(), *mine.returned]
        dtypes = [x.dtype for x in tensors if x.element_size() > 1]
        step = max(comparing.step_of(dtypes), self.dot_step)
        try:
            truth = Truth(self.subject.reference, before, wanted, mine.incoming, step)
        except Exception as error:
            why = f"reference raised {stopping.gist(error)}"
            return Row(trial.label, "skipped", why)
        if truth.dtype != torch.float64:
            self.note("reference fails in float64, so it ran with less precision.")
            step = max(step, comparing.step_of([truth.dtype or torch.float32]))
        step = max(step, comparing.step_of(x.dtype for x in truth.outcome.returned))
        failed = Row(trial.label, "FAIL", lesson=trial.lesson)
        pairs = self._pairs(before, mine, truth)
        if isinstance(pairs, str):
            return replace(failed, words=pairs)
        if all(expected.exact.isnan().all() for _, expected in pairs.values()):
            return Row(trial.label, "skipped", "reference gives no number")
        if trial.rescaled and not all(e.fits(x.dtype) for x, e in pairs.values()):
            return Row(trial.label, "skipped", "the exact result is out of range")
        takes_gradient = any(x.requires_grad for x in truth.outcome.returned)
        for name in wanted:
            is_cut_off = takes_gradient and not mine.incoming
            if name not in truth.outcome.gradients and not is_cut_off:
                self.note(f"reference has no gradient for {name} to compare with.")
            elif name not in mine.gradients:
                words = (
                    f"no gradient reaches {name}: autograd cannot see into a kernel, "
                    "so it needs a torch.autograd.Function"
                )
                return replace(failed, words=words, lesson="gradients")
            else:
                expected = truth.expected(lambda x, name=name: x.gradients[name])  # type: ignore[misc]
                pairs[f"{name}.grad"] = mine.gradients[name], expected
        for name, (result, expected) in pairs.items():
            # At size 1, or with a gradient of ones, all may cancel and leave rounding.
            first = self._usual.setdefault(name, expected.usual)
            may_cancel = trial.size < 4 or trial.incoming is expanded
            usual = first if may_cancel and not trial.rescaled else 0.0
            gross_only = trial.rescaled or trial.incoming is expanded
            if wrong := comparing.mismatch(
                name, result.detach(), expected, step, usual, gross_only
            ):
                is_gradient = name.endswith(".grad") and trial.lesson == "values"
                lesson = "gradients" if is_gradient else trial.lesson
                words = f"{wrong}. {trial.hint}" if trial.hint else wrong
                return replace(failed, words=words, lesson=lesson)
        return Row(trial.label, "ok")

    def _pairs(
        self, before: Arguments, mine: Outcome, truth: Truth
    ) -> dict[str, tuple[torch.Tensor, Expected]] | str:
        """Each result with what it should be, or why they cannot be paired.

        Either side may leave its results in its arguments, and return nothing.
        """
        theirs, given = truth.outcome, before.tensors
        written = [name for name in given if name in self.written]
        changed = [k for k, x in given.items() if calls.differs(x, theirs.after[k])]
        results = dict(zip(mine.names, mine.returned, strict=True))
        if not theirs.returned:
            results, changed = {}, [k for k in given if k in written + changed]
        elif not results:
            results = {name: mine.after[name] for name in written}
        if len(results) != len(theirs.returned):
            return (
                f"mine gives {len(results)} and reference {len(theirs.returned)} "
                "results: each must return them, or write them into its arguments"
            )
        returned = [x.untyped_storage() for x in results.values()]
        for name in written:
            if (
                name not in changed
                and mine.after[name].untyped_storage() not in returned
            ):
                self.note(f"It overwrites {name}, which reference leaves as it is.")
        pairs = {
            name: (result, truth.expected(lambda x, at=at: x.returned[at]))  # type: ignore[misc]
            for at, (name, result) in enumerate(results.items())
        }
        for name in changed:
            expected = truth.expected(lambda x, name=name: x.after[name])  # type: ignore[misc]
            pairs[name] = mine.after[name], expected
        return pairs
