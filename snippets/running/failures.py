"""Why a reader's file stopped, in as few words as will do."""

import sys
import traceback
from pathlib import Path
from typing import Any

from snippets.compiling.refusals import RefusedError, readers_line
from snippets.errors import CannotSimulateError, UserError
from snippets.paths import is_readers
from snippets.pitfalls.errors import catalog
from snippets.triton_hooks import pretending
from snippets.triton_hooks.twofold import Call

# What PyTorch and CUDA's tools say when something has got past the stand-in.
_NEEDS_A_CARD = (
    "Found no NVIDIA driver",
    "No CUDA GPUs are available",
    "not compiled with CUDA",
    "with arguments from the 'CPU' backend",
    "CUDA_HOME",
    "libcuda.so",
    "libcublas.so",
    "[PROTON]",
    "deserialize object on a CUDA device",
    "CUDA driver version is insufficient",
    "ProcessGroupNCCL",
    "active drivers",
)


class NotSimulatedError(UserError):
    """Nothing is known to be wrong, but only a real card can go on from here."""


def raise_as_the_card_would(refused: RefusedError) -> None:
    """A script may be waiting for Triton's own error, to try something smaller."""
    error = refused.original or refused
    vars(error)["refused"] = refused
    raise error from error.__cause__


def refusal_in(error: BaseException) -> RefusedError | None:
    return vars(error).get("refused")


def interpret(call: Call, binary: Any) -> None:
    """Run a launch that has compiled. If that fails, it is the interpreter's fault."""
    name = call.function.__name__
    pretending.allocate_scratch(binary)
    if call.is_gluon:
        raise NotSimulatedError(
            f"{name} compiles, but it is written in Gluon, which cannot be simulated"
        )
    try:
        call.interpret()
    except Exception as error:
        cause, frames = unwrapped(error)
        if isinstance(cause, CannotSimulateError):
            what, why = f"{cause.args[0]} at", ""
        elif cause is error or isinstance(cause, AssertionError | UserError):
            raise
        else:
            what, why = "the code at", f" ({gist(cause)})"
        place = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}"
        raise NotSimulatedError(
            f"{name} compiles, but {what} {place} cannot be simulated{why}"
        ) from error


def in_a_sentence(error: BaseException) -> str | None:
    """For an error to which a traceback would add nothing."""
    cause, _ = unwrapped(error)
    if isinstance(cause, UserError):
        return str(cause)
    if _needs_a_card(cause):
        file, line = readers_line(error)
        return f"{Path(file).name}:{line} needs a real GPU, and cannot be simulated"
    return None


def _needs_a_card(error: BaseException) -> bool:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return (
        any(words in str(error) for words in _NEEDS_A_CARD)
        # As flex_attention does, something has called the compiler after all.
        or type(error).__module__.startswith("torch._dynamo")
        or any(
            frame.f_globals.get("__name__") == "torch.utils.cpp_extension"
            and frame.f_locals.get("with_cuda")
            for frame in frames
        )
    )


def show(error: BaseException) -> str:
    """Print the traceback with only the reader's own lines, and return its gist."""
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r})"
    if sentence := in_a_sentence(error):
        return sentence
    cause, frames = unwrapped(error)
    sys.stdout.flush()
    if frames:
        print("Traceback (most recent call last):", file=sys.stderr)
    for frame in frames:
        place = f'File "{frame.filename}", line {frame.lineno}, in {frame.name}'
        print(f"  {place}\n    {frame.line}", file=sys.stderr)
    words = "".join(traceback.format_exception_only(cause))
    print(words, file=sys.stderr)
    if known := catalog.explain(words):
        print(known, file=sys.stderr)
    return gist(cause)


def unwrapped(error: BaseException) -> tuple[BaseException, list[Any]]:
    """The interpreter wraps an error once for each kernel function that it leaves."""
    frames = traceback.extract_tb(error.__traceback__)
    while type(error).__name__ == "InterpreterError" and error.__cause__:
        error = error.__cause__
        frames.extend(traceback.extract_tb(error.__traceback__))
    return error, [frame for frame in frames if is_readers(frame.filename)]


def gist(error: BaseException) -> str:
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])
