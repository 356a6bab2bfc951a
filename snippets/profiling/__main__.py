"""The process in which `triton-measured profile` runs what it profiles."""

import argparse
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

import torch

from snippets import runtime
from snippets.bench import card
from snippets.commands import profile
from snippets.errors import UserError
from snippets.profiling import counters, launches, operations, report

NO_GPU = (
    "No GPU: kernels are compiled for an H100, and not run. Nothing is timed, and a "
    "script's checks of their outputs will fail."
)
# Nsight Compute runs each launch several times, so a long script would take hours.
MOST_COUNTED = 200


def _work(args: argparse.Namespace) -> tuple[Callable[[], object], int]:
    if args.target in profile.operation_names():
        call, flops = operations.call(args.target, args.size or profile.SIZE)
        calls = launches.TIMED_LAUNCHES if runtime.HAS_GPU else 1
        return lambda: [call() is None for _ in range(calls)], flops
    script = Path(args.target).resolve()
    sys.argv = [str(script), *args.arguments]
    sys.path.insert(0, str(script.parent))
    return lambda: runpy.run_path(str(script), run_name="__main__"), 0


def _ran_to_its_end(work: Callable[[], object]) -> bool:
    try:
        work()
    except SystemExit as stop:
        return stop.code in (None, 0)
    except UserError as error:
        print(error, file=sys.stderr)
        return False
    except Exception:
        traceback.print_exc()
        return False
    return True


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
        if [name for name, _ in counted[one.first :][:1]] == [one.kernel.name]
        else {}
        for one in kernels
    ]


def main(mode: str, *own: str) -> int:
    parser = argparse.ArgumentParser()
    profile.configure(parser)
    args = parser.parse_args(own)
    work, flops = _work(args)
    if mode == "bare":
        return int(not _ran_to_its_end(work))
    if not runtime.HAS_GPU:
        print(NO_GPU, flush=True)
    with launches.watching() as seen:
        finished = _ran_to_its_end(work)
    if not seen:
        print(f"{args.target} launched no Triton kernel.", file=sys.stderr)
        return 1
    ceilings = card.ceilings() if runtime.HAS_GPU and finished else None
    if runtime.HAS_GPU:
        print(torch.cuda.get_device_name())
    counts: list[counters.Counts] = [{} for _ in seen]
    if args.detailed and ceilings:
        counts = _count(seen.values(), list(own))
    for launched, counted in zip(seen.values(), counts, strict=True):
        rows = report.resources(launched) | report.speed(launched, flops, ceilings)
        if args.detailed:
            rows |= report.details(launched, counted)
        print(f"\n{report.as_text(launched, rows)}")
    if not finished:
        print("\nThe script failed, so its later launches are missing.")
    return int(not finished)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except torch.OutOfMemoryError:
        sys.exit("The inputs do not fit the card's memory: choose a smaller --size.")
    except KeyboardInterrupt:  # the parent has it too, and says so
        sys.exit(130)
