"""Compile each launch for some cards, as well as simulating it, in one process.

The interpreter accepts much that the compiler does not. To have both, start a Python
with `snippets.running.script.checking_environment()`, and in it write:

    with tracing() as trace, compiling_too(["sm_90", "gfx942"]):
        launcher(x)  # raises RefusedError before a refused launch is simulated

Such a Python is like one on the interpreter (`runtime.INTERPRETED` is true), but its
kernels are `JITFunction`s, and a launch returns a binary. Outside `compiling_too`
nothing is compiled. Triton keeps binaries, so only a launch of a new kind costs time:
from a tenth of a second to a few seconds a target.

A refusal is whatever would stop the launch on that card: an error of the compiler's or
the assembler's, too much shared memory, too many warps, too large a grid. An autotuned
kernel is refused only if none of its configurations fits. Set `autotune_untimed`
too, as `tracing` does, and the first that fits the first target is the one that runs.

The kernels that `ops` launches are not compiled, since on the interpreter it chooses
tiles that are meant for no card.
"""

import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import IO, Any
from unittest import mock

from triton import OutOfResources
from triton.backends.compiler import GPUTarget

from snippets import runtime
from snippets.compiling import caches, refusals
from snippets.compiling.compiler import TARGETS
from snippets.compiling.refusals import RefusedError
from snippets.paths import PACKAGE
from snippets.triton_hooks import twofold
from snippets.triton_hooks.twofold import Call

__all__ = ["RefusedError", "compiled_for", "compiling_too", "gpu_target"]


def _raise(refused: RefusedError) -> None:
    raise refused


@contextmanager
def compiling_too(
    targets: Sequence[str] = ("sm_90",),
    on_refusal: Callable[[RefusedError], None] = _raise,
    run: Callable[[Call, Any], None] = lambda call, binary: call.interpret(),
) -> Iterator[None]:
    """Compile the launches of a `with` block for `targets`, which are in `TARGETS`.

    If `on_refusal` returns, the other targets are tried and the launch is simulated
    all the same. `run` gets each launch with its binary for the first target, or None.
    """
    if not twofold.is_twofold():
        raise RuntimeError("start this Python with checking_environment()")
    if unknown := [name for name in targets if name not in TARGETS]:
        raise ValueError(f"unknown target {unknown[0]!r}; choose from {list(TARGETS)}")
    launches = _Launches(targets, on_refusal, run)
    with twofold.calls_through(launches.make), twofold.tuning_through(launches.choose):
        yield


def gpu_target(name: str) -> Any:
    """Triton's own description of one of `TARGETS`."""
    target = TARGETS[name]
    return GPUTarget(target.backend, target.arch, target.warp_size)


def compiled_for(call: Call, target: str) -> Any:
    """The binary of one launch, or a `RefusedError`."""
    return caches.sparing(lambda: _compiled_for(call, target))


def _compiled_for(call: Call, target: str) -> Any:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            with _output_to(log):
                binary = call.compile(gpu_target(target))
            refusals.check_limits(call, binary, target)
        except OSError:
            raise
        except Exception as error:
            log.seek(0)
            name = call.function.__name__
            raise refusals.refusal(name, target, error, log.read()) from error
    return binary


class _Launches:
    def __init__(
        self,
        targets: Sequence[str],
        on_refusal: Callable[[RefusedError], None],
        run: Callable[[Call, Any], None],
    ) -> None:
        self.targets, self.on_refusal, self.run = targets, on_refusal, run
        self.trying: str | None = None  # the target for which a tuner is choosing
        # These have been tried on the other targets, which may prefer other settings.
        self.tuned: set[object] = set()

    def make(self, call: Call) -> Any:
        if self.trying:
            self.tuned.add(call.function)
            return compiled_for(call, self.trying)
        targets = self.targets[:1] if call.function in self.tuned else self.targets
        binaries: dict[str, Any] = {}
        for target in () if _planned_for_no_card() else targets:
            try:
                binaries[target] = compiled_for(call, target)
            except RefusedError as refused:
                # A warm-up does not load the binary, so its size is no matter yet.
                if call.warmup and isinstance(refused.original, OutOfResources):
                    binaries[target] = call.compile(gpu_target(target))
                else:
                    self.on_refusal(refused)
        binary = binaries.get(self.targets[0])
        if not call.warmup:
            self.run(call, binary)
        return binary

    def choose(self, configs: list[Any], warm_up: Callable[[Any], Any]) -> Any:
        for target in self.targets[1:]:
            _, refused = self._first_to_fit(target, configs, warm_up)
            if refused:
                self.on_refusal(refused)
        # If this one is refused, its launch will say so.
        return self._first_to_fit(self.targets[0], configs, warm_up)[0]

    def _first_to_fit(
        self, target: str, configs: list[Any], warm_up: Callable[[Any], Any]
    ) -> tuple[Any, RefusedError | None]:
        """Or else the configuration that is to blame, and why."""
        skipped = []
        with mock.patch.object(self, "trying", target):
            for config in configs:
                try:
                    warm_up(config)
                    return config, None
                except RefusedError as refused:
                    if not twofold.tuner_would_skip(refused.original):
                        return config, refused
                    skipped.append((config, refused))
        return skipped[0]


def _planned_for_no_card() -> bool:
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
    return runtime.INTERPRETED and any(x.startswith(f"{PACKAGE}/ops/") for x in files)


@contextmanager
def _output_to(log: IO[str]) -> Iterator[None]:
    """A compiler that fails prints the whole program, from C++ and from Python."""
    sys.stderr.flush()
    with ExitStack() as stack:
        stack.callback(os.close, usual := os.dup(2))
        stack.callback(os.dup2, usual, 2)
        os.dup2(log.fileno(), 2)
        stack.enter_context(redirect_stdout(log))
        yield
