"""Trace a whole script, in a process of its own that runs on the CPU interpreter."""

import os
import pickle
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from snippets import children
from snippets.errors import UserError
from snippets.paths import python_environment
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


class TraceInterrupt(KeyboardInterrupt):
    """Ctrl-C during `trace_script`. Its `trace` holds what had run by then."""

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self.trace = trace


def trace_script(path: str | os.PathLike[str], arguments: Sequence[str] = ()) -> Trace:
    """Run a script as `python path arguments` would, and return its trace.

    It runs on the interpreter in a process of its own, so this works with or without a
    GPU. The script may be written for one, and may be a notebook or a file of tests.
    Each launch is also compiled for an H100, and a refusal is a finding. If the script
    fails, the trace holds what ran until then, and the reason in `failure`.
    """
    script = Path(path)
    if not script.is_file():
        problem = "is a folder, not a script" if script.is_dir() else "does not exist"
        raise UserError(f"{script} {problem}")
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "trace.pickle")
        command = [sys.executable, "-Pm", __name__, answer, script.absolute()]
        try:
            status = children.run([*command, *arguments], checking_environment())
        except KeyboardInterrupt:
            if answer.exists():
                raise TraceInterrupt(pickle.loads(answer.read_bytes())) from None
            raise
        if not answer.exists():
            raise UserError(
                f"the Python that ran {script} ended with status {status} "
                "before the trace was complete"
            )
        return pickle.loads(answer.read_bytes())


if __name__ == "__main__":
    destination, source, *rest = sys.argv[1:]
    children.interrupt_once()
    try:
        from snippets.running.tracing import trace_here

        pickled = pickle.dumps(trace_here(Path(source), rest))
    except KeyboardInterrupt:  # before the script began; the parent says so
        sys.exit(130)
    draft = Path(f"{destination}.part")
    draft.write_bytes(pickled)
    draft.replace(destination)
