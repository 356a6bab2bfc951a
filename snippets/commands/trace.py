"""Run your own script on the CPU; report and draw its kernels' memory accesses."""

import argparse
import importlib.util
from pathlib import Path

from snippets.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if a bug was found or the script failed."
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="your script, notebook or file of tests"
    )
    parser.add_argument(
        "arguments", nargs="*", metavar="ARG", help="for the script; put -- before them"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="PAGE",
        help="the page to write; default: ./NAME.trace.html",
    )


def run(args: argparse.Namespace) -> int:
    for needed in ("torch", "triton"):
        if not importlib.util.find_spec(needed):
            raise ModuleNotFoundError(name=needed)
    from snippets.drawing import page
    from snippets.running.script import TraceInterrupt, trace_script

    out = args.out or Path(f"{args.file.stem}.trace.html")
    _check_destination(out, page.MARK)
    try:
        trace = trace_script(args.file, args.arguments)
    except TraceInterrupt as interrupt:
        print(f"\n{interrupt.trace}")
        return 130
    print(f"\n{trace}")
    if trace.n_launches:
        html = page.standalone(trace, f"Trace of {args.file.name}")
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(html, encoding="utf-8", errors="replace")
        if page.TOO_LARGE in html:
            print(f"note: {page.TOO_LARGE}")
        print(f"Wrote {out}")
    return 1 if trace.findings or trace.failure or not trace.n_launches else 0


def _check_destination(out: Path, mark: str) -> None:
    """An earlier trace may be replaced, and nothing else."""
    if out.is_dir():
        raise UserError(f"{out} is a folder: give --out the name of an .html file")
    if out.is_file():
        with out.open("rb") as file:
            start = file.read(1000)
        if start and mark.encode() not in start:
            raise UserError(
                f"{out} exists and is not a trace, so it was left as it is: "
                "choose another name with --out"
            )
