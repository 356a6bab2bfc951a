"""Trace a reader's file in this process, with a pretended card."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from snippets import runtime
from snippets.compiling.checking import compiling_too
from snippets.compiling.refusals import readers_line
from snippets.pitfalls.errors import catalog
from snippets.running import failures, progress, sources
from snippets.running.placement import Place, Placement
from snippets.running.stand_in import gpu_stand_in
from snippets.simulator.findings import StoppedError, at_line, on_the_cpu
from snippets.simulator.launches import Finding
from snippets.simulator.traces import Trace
from snippets.torch_hooks import tensors_in
from snippets.triton_hooks.twofold import Call

STOPPED = "The script was stopped there, so later bugs are not yet known."


def trace_here(path: Path, arguments: Sequence[str]) -> Trace:
    """Each launch is compiled too, if this process can do both."""
    recorder = progress.Progress()
    trace = recorder.trace

    def launch(call: Call, binary: Any) -> None:
        check_places(call, placement, trace)
        failures.interpret(call, binary)

    def explain(error: BaseException) -> str | None:
        return _as_finding(error, trace) or failures.in_a_sentence(error)

    with ExitStack() as stack:
        stack.enter_context(progress.shown(recorder))
        stack.enter_context(recorder.recording())
        placement = stack.enter_context(gpu_stand_in(trace.note, strict=True))
        if runtime.TWOFOLD:
            refuse = failures.raise_as_the_card_would
            stack.enter_context(compiling_too(on_refusal=refuse, run=launch))
        try:
            sources.run(path, arguments, trace.note, explain)
        except KeyboardInterrupt:
            trace.failure = "it was interrupted"
        except (Exception, SystemExit) as error:
            if _as_finding(error, trace):
                trace.note(STOPPED)
            elif not (isinstance(error, SystemExit) and error.code in (None, 0)):
                trace.failure = failures.show(error)
    return trace


def _as_finding(error: BaseException, trace: Trace) -> str | None:
    """If the error is a bug at a known line, see that it is among the findings."""
    if isinstance(error, StoppedError):
        return str(error)
    if not (refused := failures.refusal_in(error)):
        return None
    place = refused.kernel, refused.file, refused.line
    _add(trace, at_line("refused", refused.message, *place))
    if known := catalog.explain(f"{refused.original}\n{refused.reason}"):
        trace.note(known)
    return str(refused)


def check_places(call: Call, placement: Placement, trace: Trace) -> None:
    """Add a finding for each argument that a `strict` stand-in has on the host."""
    for name, value in call.arguments.items():
        if placement.asked_for_cuda and any(
            placement.place(tensor) is Place.HOST and tensor.numel()
            for tensor in tensors_in(value)
        ):
            _add(trace, on_the_cpu(name, call.function.__name__, *readers_line()))


def _add(trace: Trace, finding: Finding) -> None:
    if finding not in trace.findings:
        trace.findings.append(finding)
