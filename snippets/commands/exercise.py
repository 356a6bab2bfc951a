"""List the exercises, start one, or check your answer. No GPU is needed."""

import argparse
import shlex
from pathlib import Path

from snippets.errors import UserError
from snippets.exercises import catalog, checker


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=_list)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    actions.add_parser("list", help="show the exercises, lesson by lesson")

    start = actions.add_parser("start", help="write a starter file, never over another")
    start.add_argument("name", metavar="NAME", help="such as masked-add")
    start.add_argument(
        "--to", type=Path, default=Path(), metavar="PATH", help="a folder or a .py file"
    )
    start.set_defaults(action=_start)

    check = actions.add_parser("check", help="judge a file; exit 0 if it is right")
    check.add_argument("file", type=Path, metavar="FILE", help="your answer")
    check.add_argument(
        "--seconds",
        type=float,
        default=checker.SECONDS,
        help="the CPU time that the answer may take (default: %(default)g)",
    )
    check.set_defaults(action=_check)


def run(args: argparse.Namespace) -> int:
    return args.action(args)


def _list(args: argparse.Namespace) -> int:
    width = max(len(exercise.name) for exercise in catalog.exercises())
    for lesson, exercises in catalog.by_lesson().items():
        print(lesson)
        for one in exercises:
            print(f"  {one.name:{width}}  {one.level:9}  {one.summary}")
    print("\nBegin one with: triton-measured exercise start NAME")
    return 0


def _start(args: argparse.Namespace) -> int:
    exercise = catalog.find(args.name)
    path = args.to if args.to.suffix == ".py" else args.to / exercise.starter.name
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(exercise.starter.read_bytes())
    except FileExistsError:
        raise UserError(
            f"{path} already exists, and was left as it is. For a fresh copy, "
            "add --to OTHER_NAME.py"
        ) from None
    print(f"Wrote {path}. {exercise.summary}")
    quoted = shlex.quote(str(path))
    print(f"Run it with:   TRITON_INTERPRET=1 python {quoted}")
    print(f"Check it with: triton-measured exercise check {quoted}")
    return 0


def _check(args: argparse.Namespace) -> int:
    if not 0 < args.seconds <= 3600:
        raise UserError("--seconds must be more than 0, and at most 3600")
    verdict = checker.check(args.file, args.seconds).verdict
    print(verdict)
    if verdict.problem:
        return 1
    names = [exercise.name for exercise in catalog.exercises()]
    for following in names[names.index(verdict.exercise) + 1 :][:1]:
        print(f"Next: triton-measured exercise start {following}")
    return 0
