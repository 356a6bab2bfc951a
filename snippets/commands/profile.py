"""Show each kernel's registers, spills, shared memory, occupancy and speed."""

import argparse
import ast
import importlib.util
import sys
from pathlib import Path

from snippets import children
from snippets.compiling import cards
from snippets.errors import UserError
from snippets.paths import PACKAGE, python_environment

SIZE, LARGEST_SIZE = 8192, 2**17


def operation_names() -> list[str]:
    """What `snippets.ops` offers, found without importing torch."""
    module = ast.parse((PACKAGE / "ops/__init__.py").read_text("utf-8"))
    (public,) = [n for n in module.body if ast.unparse(n).startswith("__all__")]
    assert isinstance(public, ast.Assign)
    return list(ast.literal_eval(public.value))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With no GPU the kernels are compiled for an H100, and not timed. The exit "
        "status is 1 if a kernel cannot compile or launch, or if the script fails."
    )
    add, names = parser.add_argument, ", ".join(operation_names())
    add(
        "target",
        metavar="OP_OR_FILE",
        help=f"your script, notebook or tests, or one of {names}",
    )
    add(
        "arguments", nargs="*", metavar="ARG", help="for the script; put -- before them"
    )
    add(
        "--size",
        type=int,
        metavar="N",
        help=f"an operation gets N × N matrices, or N tokens; default: {SIZE}",
    )
    add(
        "--card",
        metavar="NAME",
        help=f"compile for this card, whichever is present: one of {cards.NAMES}",
    )
    add(
        "--detailed",
        action="store_true",
        help="also list loads, stores and matmuls, and get Nsight Compute's counters",
    )


def run(args: argparse.Namespace) -> int:
    _check(args)
    for needed in ("torch", "triton"):
        if not importlib.util.find_spec(needed):
            raise ModuleNotFoundError(name=needed)
    options = ["--detailed"] * args.detailed + [f"--size={args.size}"] * bool(args.size)
    # The interpreter is a mode of the whole process, so the compiler gets its own.
    environment = python_environment(TRITON_INTERPRET="0")
    if args.card is not None:
        options.append(f"--card={cards.named(args.card).name}")
        environment |= {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-P", "-m", "snippets.profiling", "watch", *options]
    status = children.run([*command, "--", args.target, *args.arguments], environment)
    if status < 0:
        raise UserError(f"{args.target} was killed by signal {-status}")
    return status


def _check(args: argparse.Namespace) -> None:
    if args.target in operation_names():
        if args.arguments:
            raise UserError("an operation takes no arguments but --size")
        if args.size is not None and not 1 <= args.size <= LARGEST_SIZE:
            raise UserError(f"--size must be from 1 to {LARGEST_SIZE}, not {args.size}")
    elif not Path(args.target).is_file():
        raise UserError(
            f"{args.target!r} is neither a script nor an operation; "
            f"try {', '.join(operation_names())}"
        )
    elif args.size is not None:
        raise UserError("--size is for operations: a script chooses its own sizes")
