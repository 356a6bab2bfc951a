"""Pictures of what a kernel reads and writes, drawn from a run of the kernel itself."""

import base64
import pickle
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from scripts import cache
from scripts.directives import Block, Page, directive, has_triton, needs_triton
from snippets.compiling import forks
from snippets.drawing.figure import MAX_CELLS, Options, figure
from snippets.paths import PACKAGE
from snippets.running.script import interpreter_environment
from snippets.simulator.launches import MAX_ACCESSES, MAX_LANES
from snippets.simulator.traces import Trace

TRACER = "snippets.running.script"
# The folders that a recording depends on. Its drawing is kept only while serving.
RECORDER = ("running", "simulator", "triton_hooks")

_drawn: dict[tuple[str, bool, str], Block] = {}


@directive
def trace(page: Page, code: str, *, bugs: bool = False, **options: Any) -> Block:
    """The launches that Python `code` makes, with torch imported, step by step.

    The options are those of `snippets.drawing.figure.Options`. A bug that the tracer
    finds fails the build, and with `bugs=True` so does finding none.
    """
    chosen = Options(**{"line_numbers": bugs, **options})
    if not has_triton():
        return needs_triton(page, "This picture")
    pickled = _record(f"import torch\n{textwrap.dedent(code)}")
    key = pickled, bugs, repr(chosen)
    if key not in _drawn:
        recorded: Trace = pickle.loads(base64.b64decode(pickled))
        if bool(recorded.findings) != bugs:
            found = recorded.findings[0] if recorded.findings else "no bug"
            raise ValueError(f"bugs={bugs}, but the tracer found {found}")
        _drawn[key] = Block(figure(recorded, chosen))
    return _drawn[key]


def _record(code: str) -> str:
    """The pickled trace of `code`, from the interpreter in another process, or disk."""

    def run() -> str:
        with tempfile.TemporaryDirectory() as folder:
            script, answer = Path(folder, "figure.py"), Path(folder, "trace.pickle")
            script.write_text(code, encoding="utf-8")
            status, errors = forks.run_module(
                TRACER, answer, script, environment=interpreter_environment()
            )
            sys.stderr.write(errors)
            if not answer.exists():
                raise ValueError(f"the tracer ended with status {status}")
            recorded: Trace = pickle.loads(answer.read_bytes())
        if recorded.failure or not recorded.launches:
            raise ValueError(recorded.failure or "the code launches no kernel")
        return base64.b64encode(pickle.dumps(recorded)).decode()

    recorder = [path for name in RECORDER for path in (PACKAGE / name).rglob("*.py")]
    return cache.cached([*cache.code_key(code), *sorted(recorder)], run)


@directive
def trace_limits(page: Page) -> str:
    """How large a trace may be and still be drawn."""
    return (
        f"{MAX_CELLS:,} elements in one launch's tensors, and {MAX_ACCESSES:,} loads "
        f"and stores with {MAX_LANES:,} lanes in all"
    )
