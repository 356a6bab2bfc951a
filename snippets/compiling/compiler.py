"""Compile launches for a GPU that is not there.

The real launcher runs, on `meta` tensors that take no memory, so the compiler gets the
very block sizes, constants and alignment hints that a launch on the card would give it.
"""

import inspect
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from snippets.compiling import forks
from snippets.errors import UserError
from snippets.paths import python_environment


@dataclass(frozen=True)
class Target:
    """A kind of GPU, and the most shared memory that one program may use on it."""

    backend: str
    arch: int | str
    warp_size: int
    shared_limit: int


KIB = 1024
TARGETS = {
    "sm_75": Target("cuda", 75, 32, 64 * KIB),
    "sm_80": Target("cuda", 80, 32, 163 * KIB),
    "sm_86": Target("cuda", 86, 32, 99 * KIB),
    "sm_89": Target("cuda", 89, 32, 99 * KIB),
    "sm_90": Target("cuda", 90, 32, 227 * KIB),
    "sm_100": Target("cuda", 100, 32, 227 * KIB),
    "sm_120": Target("cuda", 120, 32, 99 * KIB),
    "gfx942": Target("hip", "gfx942", 64, 64 * KIB),
}
# What the tests compile every kernel for.
USUAL_TARGETS = ("sm_80", "sm_89", "sm_90", "sm_100", "gfx942")


@dataclass(frozen=True)
class Compiled:
    """One kernel as compiled for one target. `listings` is keyed by stage.

    `registers` and `spilled_bytes` are each thread's, `shared_bytes` each program's.
    Spilled bytes are all that a thread keeps in memory for want of registers.
    """

    module: str
    name: str
    target: str
    num_warps: int
    registers: int
    spilled_bytes: int
    shared_bytes: int
    listings: dict[str, str]
    # The values of the `tl.constexpr` arguments, as text.
    constants: dict[str, str]
    # The kernel's own Python, and the line of its file where that starts.
    python: str
    first_line: int


class CompileError(UserError):
    """The code did not run to its end, or the compiler refused a kernel."""


def compile_launches(code: str, targets: Sequence[str] = ("sm_90",)) -> list[Compiled]:
    """Run Python `code` once a target, compiling each distinct launch instead."""
    if unknown := [name for name in targets if name not in TARGETS]:
        raise ValueError(f"unknown target {unknown[0]!r}; choose from {list(TARGETS)}")
    # The interpreter is a mode of the whole process, so the compiler gets its own.
    with tempfile.TemporaryDirectory() as folder:
        script, answer = Path(folder, "launches.py"), Path(folder, "compiled.json")
        script.write_text(code, encoding="utf-8")
        environment = python_environment(TRITON_INTERPRET="0")
        status, errors = forks.run_module(
            __name__, script, answer, *targets, environment=environment
        )
        if status:
            raise CompileError(errors.strip())
        return [Compiled(**found) for found in json.loads(answer.read_text("utf-8"))]


def _compile_here(script: str, name: str) -> list[Compiled]:
    import runpy

    from triton.backends.compiler import GPUTarget

    from snippets import runtime, triton_hooks  # noqa: F401
    from snippets.compiling import caches

    compiled: dict[str, Compiled] = {}

    def keep(function: Any, binary: Any) -> None:
        if binary.hash not in compiled:
            compiled[binary.hash] = describe(function, binary, name)

    target = TARGETS[name]
    gpu = GPUTarget(target.backend, target.arch, target.warp_size)
    try:
        with triton_hooks.compile_only(gpu, keep):
            caches.sparing(lambda: runpy.run_path(script))
    except Exception as error:
        error.add_note(f"while compiling for {name}")
        raise
    return list(compiled.values())


def describe(function: Any, binary: Any, target: str) -> Compiled:
    """The facts about `binary`, which Triton compiled from `function`."""
    lines, first_line = inspect.getsourcelines(function)
    parameters = inspect.signature(function).parameters.values()
    registers, spilled_bytes = registers_and_spills(binary.asm)
    return Compiled(
        module=function.__module__,
        name=function.__name__,
        target=target,
        num_warps=binary.metadata.num_warps,
        registers=registers,
        spilled_bytes=spilled_bytes,
        shared_bytes=binary.metadata.shared,
        listings={k: v for k, v in binary.asm.items() if isinstance(v, str)},
        constants={
            parameter.name: str(getattr(value, "__name__", value))
            for index, parameter in enumerate(parameters)
            if "constexpr" in str(parameter.annotation)
            for value in [binary.src.constants.get((index,), "...")]
        },
        python="".join(lines),
        first_line=first_line,
    )


def registers_and_spills(stages: dict[str, Any]) -> tuple[int, int]:
    """Triton asks the driver for these. With no driver, they are in the binary."""
    if "amdgcn" in stages:
        report = stages["amdgcn"]
        pattern = r"; TotalNumVgprs: (\d+)\s+; ScratchSize: (\d+)"
    else:
        from triton import knobs

        with tempfile.NamedTemporaryFile() as cubin:
            cubin.write(stages["cubin"])
            cubin.flush()
            command = [knobs.nvidia.cuobjdump.path, "--dump-resource-usage", cubin.name]
            report = subprocess.check_output(command, text=True)
        pattern = r"REG:(\d+) STACK:(\d+)"
    found = re.findall(pattern, report)
    if not found:
        raise CompileError("this version of Triton reports registers in a new way")
    return max(int(r) for r, _ in found), max(int(spilled) for _, spilled in found)


if __name__ == "__main__":
    source, destination, *names = sys.argv[1:]
    binaries = [asdict(one) for name in names for one in _compile_here(source, name)]
    Path(destination).write_text(json.dumps(binaries), encoding="utf-8")
