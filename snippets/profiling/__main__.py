"""The process in which `triton-measured profile` runs what it profiles."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
import triton

from snippets import children, runtime
from snippets.bench import card, counters
from snippets.commands import profile
from snippets.compiling import cards, refusals
from snippets.pitfalls.errors import catalog
from snippets.profiling import launches, report
from snippets.profiling.pretending import pretending
from snippets.running import failures, sources

# Nsight Compute runs each launch several times, so a long script would take hours.
MOST_COUNTED = 200


class _Work:
    """The operation or the file that the command was given."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.flops = args, 0
        self.notes: dict[str, None] = {}

    def ran_to_its_end(self, excused: Callable[[], bool] | None = None) -> bool:
        try:
            self._run(excused)
        except KeyboardInterrupt:
            return False
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and error.code in (None, 0):
                return True
            sys.stdout.flush()
            print(self._explain(error) or failures.show(error), file=sys.stderr)
            return False
        return True

    def _run(self, excused: Callable[[], bool] | None) -> None:
        target, note = self.args.target, self.notes.setdefault
        if target not in profile.operation_names():
            path = Path(target).absolute()
            sources.run(path, self.args.arguments, note, self._explain, excused)
            return
        from snippets.profiling import operations

        call, self.flops = operations.call(target, self.args.size or profile.SIZE)
        for _ in range(launches.TIMED_LAUNCHES if runtime.HAS_GPU else 1):
            call()

    def _explain(self, error: BaseException) -> str | None:
        is_operation = self.args.target in profile.operation_names()
        if isinstance(error, torch.OutOfMemoryError) and is_operation:
            return "The inputs do not fit the card's memory: choose a smaller --size."
        refused = failures.refusal_in(error)
        if isinstance(error, triton.CompilationError | triton.OutOfResources):
            refused = refused or refusals.refusal("A kernel", "this card", error)
        if not refused:
            return failures.in_a_sentence(error)
        known = catalog.explain(f"{error}\n{refused.reason}")
        return "\n".join(filter(None, [str(refused), known]))


def _count(found: Iterable[launches.Launched], own: list[str]) -> list[counters.Counts]:
    """Run it all again under Nsight Compute, for the counters of each first launch."""
    kernels = list(found)
    names = "|".join(sorted({re.escape(one.kernel.name) for one in kernels}))
    options = [
        "--kernel-name",
        f"regex:^({names})$",
        "--launch-count",
        str(MOST_COUNTED),
    ]
    try:
        counted = counters.count(
            [sys.executable, "-P", "-m", __package__, "bare", *own], options
        )
    except counters.CountersError as reason:
        print(f"No counters: {reason}.")
        counted = []
    # If the second run took another course, a position no longer names a launch.
    return [
        counted[one.first][1]
        if one.first is not None
        and [name for name, _ in counted[one.first :][:1]] == [one.kernel.name]
        else {}
        for one in kernels
    ]


def main(mode: str, *own: str) -> int:
    parser = argparse.ArgumentParser()
    profile.configure(parser)
    args = parser.parse_args(own)
    work = _Work(args)
    if mode == "bare":
        return int(not work.ran_to_its_end())
    if runtime.HAS_GPU:
        with launches.watching() as seen:
            finished = work.ran_to_its_end()
        measured = card.ceilings() if seen and finished else None
        machine = report.present_card(measured)
    else:
        chosen, seen = cards.named(args.card or "H100"), {}
        machine, measured = report.pretended_card(chosen), None
        keep = launches.keeper(seen, chosen.target)
        with pretending(chosen, work.notes.setdefault, keep) as simulation:
            finished = work.ran_to_its_end(lambda: simulation.given_up)
    if not seen:
        if finished:
            print(f"{args.target} launched no Triton kernel.", file=sys.stderr)
        return 1
    why = "" if args.card else "No GPU. "
    untimed = f"{why}Compiled for the {machine.name}, and not timed."
    print(machine.name if runtime.HAS_GPU else untimed)
    counts: list[counters.Counts] = [{} for _ in seen]
    if args.detailed and measured:
        counts = _count(seen.values(), list(own))
    for launched, counted in zip(seen.values(), counts, strict=True):
        rows = report.resources(launched, machine)
        rows |= report.speed(launched, work.flops, machine.ceilings, machine.source)
        if args.detailed:
            rows |= report.details(launched, counted)
        print(f"\n{report.as_text(launched, rows)}")
    for note in work.notes:
        print(f"\nnote: {note}")
    if not finished:
        print("\nThe run stopped early, so its later launches are missing.")
    return int(not finished)


if __name__ == "__main__":
    children.interrupt_once()
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:  # the parent has it too, and says so
        sys.exit(130)
    except BrokenPipeError:  # whoever was reading has had enough, as `head` does
        os._exit(1)
