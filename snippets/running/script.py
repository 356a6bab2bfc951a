"""Trace a whole script, in a process of its own that runs on the CPU interpreter."""

import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Sequence
from pathlib import Path

from snippets.errors import UserError
from snippets.paths import python_environment
from snippets.simulator.findings import OutOfBoundsError
from snippets.simulator.traces import Trace


def interpreter_environment() -> dict[str, str]:
    """For a child Python that is to use the interpreter, even beside a GPU."""
    return python_environment(
        TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES=""
    )


def checking_environment() -> dict[str, str]:
    """The same, for one that may also compile: see `snippets.compiling.checking`."""
    twofold = {"TRITON_INTERPRET": "0", "TRITON_MEASURED_TWOFOLD": "1"}
    return interpreter_environment() | twofold


def trace_script(path: str | os.PathLike[str], arguments: Sequence[str] = ()) -> Trace:
    """Run a script as `python path arguments` would, and return its trace.

    It runs on the interpreter in a process of its own, so this works with or without a
    GPU. The script may be written for one: tensors that it asks to have on "cuda" are
    made on the CPU. If it fails, the trace holds what ran until then, and the reason in
    `failure`.
    """
    script = Path(path)
    if not script.is_file():
        problem = "is a folder, not a script" if script.is_dir() else "does not exist"
        raise UserError(f"{script} {problem}")
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "trace.pickle")
        command = [sys.executable, "-P", "-m", __name__, answer, script.absolute()]
        child = subprocess.run(
            [*map(str, command), *arguments], env=interpreter_environment()
        )
        if not answer.exists():
            raise UserError(
                f"the Python that ran {script} ended with status {child.returncode} "
                "before the trace was complete"
            )
        return pickle.loads(answer.read_bytes())


def _trace_here(script: str, arguments: list[str]) -> Trace:
    import runpy

    from snippets.running.stand_in import gpu_stand_in
    from snippets.simulator.tracer import tracing

    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    with tracing() as trace, gpu_stand_in(trace.note):
        try:
            runpy.run_path(script, run_name="__main__")
        except OutOfBoundsError:
            trace.note("The script was stopped there, so later bugs are not yet known.")
        except SystemExit as stop:
            if stop.code not in (None, 0):
                trace.failure = f"it called sys.exit({stop.code!r})"
        except Exception as error:
            trace.failure = _show(error)
    return trace


def _show(error: BaseException) -> str:
    """Print the traceback with only the reader's own lines, and return its gist."""
    from snippets.running.stand_in import is_readers

    frames = traceback.extract_tb(error.__traceback__)
    # The interpreter wraps an error once for each kernel function that it leaves.
    while type(error).__name__ == "InterpreterError" and error.__cause__:
        error = error.__cause__
        frames.extend(traceback.extract_tb(error.__traceback__))
    if own := [frame for frame in frames if is_readers(frame.filename)]:
        print("Traceback (most recent call last):", file=sys.stderr)
        for frame in own:
            place = f'File "{frame.filename}", line {frame.lineno}, in {frame.name}'
            print(f"  {place}\n    {frame.line}", file=sys.stderr)
    print(*traceback.format_exception_only(error), sep="", file=sys.stderr)
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])


if __name__ == "__main__":
    destination, source, *rest = sys.argv[1:]
    try:
        Path(destination).write_bytes(pickle.dumps(_trace_here(source, rest)))
    except KeyboardInterrupt:  # the parent has it too, and says so
        sys.exit(130)
