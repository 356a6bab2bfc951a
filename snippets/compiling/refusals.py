"""Why a card would not take a launch, in a few words and at the reader's line."""

import ast
import contextlib
import linecache
import re
import traceback
from pathlib import Path
from typing import Any

import triton

from snippets.compiling.compiler import TARGETS
from snippets.errors import UserError
from snippets.paths import is_readers
from snippets.triton_hooks import twofold

MOST_THREADS = 1024
MOST_TENSOR_MEMORY = 512  # columns
GRID_LIMITS = (2**31 - 1, 65535, 65535)


class RefusedError(UserError):
    """The compiler refuses a kernel for `target`, or that card refuses its launch.

    `file` and `line` are in the kernel where the compiler names a place, and otherwise
    at the launch. `original` is the error that a script would meet on the card.
    """

    def __init__(
        self,
        kernel: str,
        target: str,
        reason: str,
        file: str,
        line: int,
        original: Exception | None = None,
    ) -> None:
        super().__init__(kernel, target, reason, file, line)
        self.kernel, self.target, self.reason = kernel, target, reason
        self.file, self.line, self.original = file, line, original

    @property
    def message(self) -> str:
        return f"{self.kernel} cannot run on {self.target}: {self.reason}"

    def __str__(self) -> str:
        text = linecache.getline(self.file, self.line).strip()
        return f"{self.message}\n  {Path(self.file).name}:{self.line}\n    {text}"


def check_limits(call: twofold.Call, binary: Any, target: str) -> None:
    """Raise what Triton raises when it loads or launches a binary that is too large."""
    about, card = binary.metadata, TARGETS[target]
    needs = {
        "shared memory": (about.shared, card.shared_limit),
        "tensor memory": (getattr(about, "tmem_size", 0) or 0, MOST_TENSOR_MEMORY),
        "threads": (about.num_warps * card.warp_size, MOST_THREADS),
    }
    for name, (needed, limit) in needs.items():
        if needed > limit:
            raise triton.OutOfResources(needed, limit, name)
    if card.backend == "cuda" and not call.warmup:
        for axis, (size, limit) in enumerate(
            zip(call.sizes, GRID_LIMITS, strict=False)
        ):
            if size > limit:
                raise RuntimeError(
                    f"Triton Error [CUDA]: invalid argument. The grid has {size:,} "
                    f"programs along axis {axis}, which stops at {limit:,}."
                )


def refusal(kernel: str, target: str, error: Exception, log: str = "") -> RefusedError:
    """Read a launch's error, and the `log` that the compiler printed meanwhile."""
    reason, (file, line) = str(error), readers_line(error)
    if isinstance(error, KeyError):
        reason = reason.strip("'")
    if sources := list(twofold.sources_of_refusal(error)):
        for in_file, at, words in sources:
            reason = _unwrapped(words) or reason
            if in_file and is_readers(in_file):
                file, line = in_file, at
    elif found := re.search(r"^(.+?):(\d+):\d+: error: (.*)", log, re.MULTILINE):
        reason = found[3]  # from a pass, whose own error says only that it failed
        callers = re.findall(r"^(.+?):(\d+):\d+: note: called from", log, re.MULTILINE)
        places = [(found[1], found[2]), *callers]
        own = [(name, int(at)) for name, at in places if is_readers(name)]
        file, line = [*own, (file, line)][0]
    elif complaints := re.findall(r"(?:error|fatal) +: (.*)", reason):
        reason = f"the assembler says: {complaints[0]}"
    return RefusedError(kernel, target, " ".join(reason.split()), file, line, error)


def readers_line(error: BaseException | None = None) -> tuple[str, int]:
    """The innermost line of the reader's that led here, or on from here to `error`."""
    frames = [*traceback.walk_stack(None)][::-1]
    frames += traceback.walk_tb(error.__traceback__ if error else None)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    own = [
        (file, line) for file, line in places if file != "<string>" and is_readers(file)
    ]
    return own[-1] if own else ("", 0)


def _unwrapped(words: str) -> str:
    """The compiler quotes an error as Python would write it: `NameError('...')`."""
    if quoted := re.fullmatch(r"\w+\((['\"].*['\"])\)", words, re.DOTALL):
        with contextlib.suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(quoted[1]))
    return words
