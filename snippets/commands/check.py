"""Check your own kernel against a reference: is it right, and how near the limit?"""

import argparse
from pathlib import Path

from snippets.errors import UserError

EPILOG = """\
FILE defines three functions:

- `mine(*args)` launches your kernel, and returns its results.
- `reference(*args)` does the same in PyTorch. It is given float64.
- `inputs(size, device)` returns their arguments, for one whole number.

No GPU is needed. With one, mine is also timed. The exit status is 1 if mine is wrong,
does not compile, or could not be checked."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = EPILOG, argparse.RawDescriptionHelpFormatter
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="defines mine, reference and inputs"
    )
    parser.add_argument(
        "--sizes",
        type=_sizes,
        default=(),
        metavar="N,N",
        help="the sizes to simulate, such as 128,1,200; default: from 1 up to 4099, "
        "as far as is quick",
    )
    parser.add_argument(
        "--large",
        type=_size,
        metavar="N",
        help="the size for the floor and the timings; default: one that fills a card",
    )


def run(args: argparse.Namespace) -> int:
    from snippets.running.apart import call_apart

    if not args.file.is_file():
        problem = "is a folder, not a file" if args.file.is_dir() else "does not exist"
        raise UserError(f"{args.file} {problem}")
    if args.file.suffix.lower() == ".ipynb":
        raise UserError(f"{args.file} is a notebook: save its code as a .py file")
    simulate = "snippets.checking.plan:check_here"
    report = call_apart(simulate, args.file, args.sizes, args.large)
    if report.cost:
        from snippets import runtime

        if runtime.DEVICE == "cuda":
            from snippets.checking.on_card import time_on_card

            time_on_card(args.file, report.cost.large, report)
            print(report.rows[-1])
    print(f"\n{report}")
    return 0 if report.is_right else 1


def _size(text: str) -> int:
    if not text.strip().isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _sizes(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(_size, text.split(","))))
