"""Answer the page's requests: run a script, or judge an exercise. After `start`."""

import contextlib
import contextvars
import io
import itertools
import json
import linecache
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import torch

from snippets.browser import card
from snippets.browser.lacking import NeedsInstallError
from snippets.browser.tensors import namespace
from snippets.drawing.page import embedded
from snippets.errors import UserError
from snippets.exercises.judging import judge
from snippets.exercises.verdict import Mistake
from snippets.pitfalls.errors import catalog
from snippets.simulator.findings import StoppedError
from snippets.simulator.traces import Trace

MOST_OUTPUT = 50_000  # characters
MOST_FRAMES = 8

_runs = itertools.count()


@dataclass
class Reply:
    """All is plain text but `figure`."""

    verdict: str = ""  # of an exercise
    solved: bool = False
    failure: str = ""  # why a script stopped
    cause: str = ""  # of a known error
    entry: str = ""  # its address on the site
    marks: list[tuple[int, str]] = field(default_factory=list)  # at the reader's lines
    figure: str = ""
    bugs: int = 0
    # What the build needs to choose an input for a listing.
    kernels: list[str] = field(default_factory=list)
    accesses: int = 0
    elements: int = 0


class _Output(io.TextIOBase):
    """Passes on what a script prints, and stops one that prints too much."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send, self._room = send, MOST_OUTPUT

    def write(self, text: str) -> int:
        if shown := text[: max(self._room, 0)]:
            self._send(shown)
        self._room -= len(text)
        if self._room < 0:
            raise Mistake(
                f"it printed more than {MOST_OUTPUT:,} characters, and was stopped"
            )
        return len(text)


def answer(request: str, send: Callable[[str], None]) -> str:
    """From JSON with `source`, `file` and maybe `exercise`, to a `Reply` as JSON."""
    asked, output = json.loads(request), _Output(send)
    asked["source"] = asked["source"].removeprefix("\ufeff")  # pasted from a file
    # A folder for each run, so that nothing that was cached by file is used again.
    file = f"/run/{next(_runs)}/{asked['file']}"
    namespace.reset()
    with (
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        mock.patch.dict(os.environ),
        mock.patch.multiple(sys, argv=[asked["file"]], stdin=io.StringIO()),
    ):
        work = _check if asked.get("exercise") else _run
        reply = contextvars.copy_context().run(work, asked, file)
    return json.dumps(asdict(reply))


def _check(asked: dict[str, Any], file: str) -> Reply:
    torch.set_default_device("cuda")  # an answer may insist on it
    with card.pretended(lambda note: None):
        verdict = judge(asked["exercise"], asked["source"], file)
    reply = Reply(verdict=str(verdict), solved=verdict.problem is None)
    if verdict.problem:
        reply.marks = [(verdict.line, verdict.problem)] if verdict.line else []
        if known := catalog.match(verdict.problem):  # the verdict gives its cause
            reply.entry = known.address
    if verdict.trace and _has_a_story(verdict.trace):
        verdict.trace.notes.clear()  # they guess at what the task has settled
        reply.figure = embedded(verdict.trace)
    return reply


def _run(asked: dict[str, Any], file: str) -> Reply:
    reply, source, script = Reply(), asked["source"], ModuleType("__main__")
    lines = [f"{line}\n" for line in source.split("\n")]
    linecache.cache[file] = len(source), None, lines, file
    script.__file__, sys.modules["__main__"] = file, script
    with card.Placing().recording() as trace, card.pretended(trace.note):
        try:
            exec(compile(source, file, "exec", dont_inherit=True), vars(script))
        except BaseException as error:
            _describe(error, file, trace, reply)
    vars(script).clear()  # Triton keeps each kernel, and so would keep these tensors
    reply.marks += [
        (bug.site.line, bug.message) for bug in trace.findings if bug.site.file == file
    ]
    reply.bugs, reply.accesses = len(trace.findings), len(trace.accesses)
    reply.kernels = [launch.kernel for launch in trace.launches]
    reply.elements = sum(view.numel for one in trace.launches for view in one.tensors)
    if _has_a_story(trace) or (trace.n_launches and not reply.failure):
        reply.figure = embedded(trace)
    return reply


def _has_a_story(trace: Trace) -> bool:
    return bool(trace.traffic.bytes_moved or trace.findings or trace.notes)


def _describe(error: BaseException, file: str, trace: Trace, reply: Reply) -> None:
    """Say why the script stopped, with only the reader's own lines."""
    whole = "".join(traceback.format_exception(error))
    frames = traceback.extract_tb(error.__traceback__)
    # The interpreter wraps an error once for each kernel function that it leaves.
    while type(error).__name__ == "InterpreterError" and error.__cause__:
        error = error.__cause__
        frames.extend(traceback.extract_tb(error.__traceback__))
    own = [(one.lineno or 0, one.line) for one in frames if one.filename == file]
    if isinstance(error, StoppedError):
        trace.note("The script was stopped there, so later bugs are not yet known.")
        return
    if isinstance(error, SystemExit) and error.code in (None, 0):
        return
    gist = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename == file:
        gist = f"{type(error).__name__}: {error.msg}"
        own = [(error.lineno or 0, (error.text or "").strip())]
    elif isinstance(error, ModuleNotFoundError):
        gist = str(NeedsInstallError(f"the module {error.name}"))
    elif isinstance(error, MemoryError) and "page" not in str(error):
        gist = "MemoryError: the page ran out of memory, so try a smaller input"
    elif isinstance(error, NeedsInstallError | UserError | Mistake):
        gist = str(error)
    elif known := catalog.match(whole):
        reply.cause, reply.entry = known.cause, known.address
    gist, name = gist[:2000], Path(file).name
    places = [f"  {name}:{line}\n    {text}" for line, text in own[-MOST_FRAMES:]]
    reply.failure = "\n".join([gist, *places])
    trace.failure = gist.partition("\n")[0]
    reply.marks += [(line, trace.failure) for line, _ in own[-1:]]
