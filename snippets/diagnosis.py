"""What `doctor` finds out about a machine, and what is wrong with it."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from snippets.paths import python_environment

OLDEST_TRITON, NEWEST_TRITON = (3, 6), (3, 9)
TRITON_NAMES = (
    "triton", "triton-rocm", "triton-windows", "pytorch-triton-rocm", "pytorch-triton",
)  # fmt: skip
ANOTHER_TORCH = (
    "in an environment of its own, since `uv run` would replace it: see "
    "install.html#another-torch on the site"
)
PATIENCE = 300  # seconds, for importing torch and compiling one kernel


@dataclass(frozen=True)
class Facts:
    """None means that something is absent, or could not be asked."""

    system: str
    python: str
    torch: str | None = None
    triton: str | None = None
    pinned_triton: str | None = None  # the one that this torch was built for
    driver: str | None = None  # NVIDIA's, as nvidia-smi reports it
    has_amd_driver: bool = False
    has_c_compiler: bool = True
    has_python_headers: bool = True
    # These come from the process that tries a kernel.
    built_for: str | None = None  # such as "CUDA 13.0" or "CPU"
    gpu: str | None = None
    capability: int | None = None  # NVIDIA's compute capability, times ten
    interpreted: bool | None = None
    kernel_error: str | None = None
    gluon_error: str | None = None  # on a Hopper card, why `ops` does without Gluon


@dataclass(frozen=True)
class Advice:
    what: str
    fix: str
    is_problem: bool = True


def gather() -> Facts:
    """Look at this machine. The kernel runs in a child, since it may crash."""
    torch, triton = _version("torch"), _version(*TRITON_NAMES)
    wanted = "\n".join(metadata.requires("torch") or []) if torch else ""
    pin = re.search(r"^[\w-]*triton[\w-]* ?[=~]= ?(\d+\.\d+)", wanted, re.M)
    compilers = (os.environ.get("CC", "gcc"), "gcc", "clang")
    return Facts(
        system=platform.system(),
        python=platform.python_version(),
        torch=torch,
        triton=triton,
        pinned_triton=pin and pin[1],
        driver=_nvidia_driver(),
        has_amd_driver=Path("/dev/kfd").exists(),
        has_c_compiler=any(map(shutil.which, compilers)),
        has_python_headers=Path(sysconfig.get_path("include"), "Python.h").exists(),
        **(_try_a_kernel() if torch and triton else {}),
    )


def advise(facts: Facts) -> Iterator[Advice]:
    """Each problem, and each thing worth knowing, with what to do about it."""
    if facts.system != "Linux" and not facts.triton:
        ways = "open the project's dev container"
        if facts.system == "Windows":
            ways += ", use WSL2, or try the fork triton-windows"
        yield Advice(
            "Triton itself is released only for Linux. The site serves, but kernels "
            "cannot run.",
            f"{ways}: see install.html#mac-and-windows on the site",
        )
        return
    if not facts.torch:
        yield Advice("torch is not installed.", "pip install torch")
    if not facts.triton:
        release = f"=={facts.pinned_triton}.*" if facts.pinned_triton else ""
        yield Advice("Triton is not installed.", f"pip install 'triton{release}'")
    if not (facts.torch and facts.triton):
        return
    yield from _about_versions(facts, _minor(facts.triton))
    yield from _about_the_card(facts)
    if facts.kernel_error:
        yield Advice(
            f"A kernel did not run: {facts.kernel_error}",
            "mend anything above first; then reinstall torch and Triton together",
        )
    if facts.gluon_error:
        yield Advice(
            f"This Triton cannot build the Gluon kernels ({facts.gluon_error}). `ops` "
            "works on its Triton kernels, so long attention is slower.",
            "for the full speed, install a Triton from 3.6 to 3.9",
            is_problem=False,
        )


def _about_versions(facts: Facts, triton: tuple[int, ...]) -> Iterator[Advice]:
    package = "triton-windows" if facts.system == "Windows" else "triton"
    if not OLDEST_TRITON <= triton <= NEWEST_TRITON:
        yield Advice(
            f"Triton {facts.triton} is outside the tested range, 3.6 to 3.9.",
            f'pip install "torch>=2.11,<2.17" "{package}>=3.6,<3.10"',
        )
    elif facts.pinned_triton and _minor(facts.pinned_triton) != triton:
        yield Advice(
            f"torch {facts.torch} goes with Triton {facts.pinned_triton}, not "
            f"{facts.triton}, so torch.compile may fail.",
            f"pip install 'triton=={facts.pinned_triton}.*'",
        )


def _about_the_card(facts: Facts) -> Iterator[Advice]:
    not_for_amd = facts.built_for and "ROCm" not in facts.built_for
    if facts.driver and facts.built_for == "CPU":
        yield Advice(
            "There is an NVIDIA card, but this torch was built for the CPU alone.",
            "pip install --force-reinstall torch",
        )
    elif facts.driver and facts.built_for and not facts.gpu:
        too_old = "CUDA 13" in facts.built_for and _minor(facts.driver) < (580,)
        yield Advice(
            f"There is an NVIDIA card with driver {facts.driver}, but torch, built for "
            f"{facts.built_for}, cannot use it.",
            f"update the driver to 580 or later, or install torch 2.14, the last that "
            f"is built for CUDA 12, {ANOTHER_TORCH}"
            if too_old
            else "check that CUDA_VISIBLE_DEVICES is not hiding it, and that the "
            "driver is 580 or later for CUDA 13, or 525 or later for CUDA 12",
        )
    elif facts.has_amd_driver and not facts.gpu and not_for_amd:
        yield Advice(
            f"There is an AMD GPU, but this torch was built for {facts.built_for}.",
            f"to use it, install the ROCm build of torch {ANOTHER_TORCH}",
            is_problem=False,  # it may be only the graphics of a processor
        )
    if not facts.gpu:
        if facts.interpreted is False:
            yield Advice(
                "There is no GPU, and TRITON_INTERPRET has turned the interpreter off.",
                "unset TRITON_INTERPRET",
            )
        return
    if facts.interpreted:
        yield Advice(
            "TRITON_INTERPRET is set, so kernels run on the CPU and not on your GPU.",
            "unset TRITON_INTERPRET",
            is_problem=False,
        )
    if facts.capability and facts.capability < 80:
        yield Advice(
            "This card is older than compute capability 8.0, and has no bfloat16.",
            "use float16 or float32, and expect some kernels not to fit",
            is_problem=False,
        )
    if facts.kernel_error and not (facts.has_c_compiler and facts.has_python_headers):
        yield Advice(
            "On a GPU, Triton needs a C compiler and Python's headers.",
            "on Debian or Ubuntu: sudo apt install gcc python3-dev",
        )


def _minor(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _version(*names: str) -> str | None:
    for name in names:
        try:
            return metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return None


def _nvidia_driver() -> str | None:
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.check_output(query, text=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return None
    return next(iter(answer.split()), None)


def _try_a_kernel() -> dict:
    try:
        child = subprocess.run(
            [sys.executable, "-Pm", __name__], env=python_environment(),
            capture_output=True, text=True, errors="replace", timeout=PATIENCE,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        return {"kernel_error": f"no answer after {PATIENCE} s"}
    facts: dict = {}
    for found in re.findall(r"^facts: (.*)", child.stdout, re.M):
        facts |= json.loads(found)
    if child.returncode:
        last_words = child.stderr.strip().splitlines()[-1:]
        facts["kernel_error"] = "".join(last_words) or f"status {child.returncode}"
    return facts


def _run_here() -> None:
    import torch

    from snippets import runtime
    from snippets.kernels.basics.add import add

    cuda, hip = torch.version.cuda, torch.version.hip
    facts: dict[str, object] = {
        "built_for": f"CUDA {cuda}" if cuda else f"ROCm {hip}" if hip else "CPU",
        "interpreted": runtime.INTERPRETED,
    }
    if runtime.HAS_GPU:
        major, minor = torch.cuda.get_device_capability()
        facts["gpu"] = torch.cuda.get_device_name()
        facts["capability"] = 10 * major + minor if cuda else None
    print("facts:", json.dumps(facts), flush=True)
    x = torch.arange(1000.0, device=runtime.DEVICE)
    if not torch.equal(add(x, 2 * x), 3 * x):
        sys.exit("vector add gave a wrong answer")
    if facts.get("capability") == 90:
        from snippets.ops import _attention_routes, _matmul_routes

        trouble = _attention_routes.gluon_trouble() or _matmul_routes.gluon_trouble()
        print("facts:", json.dumps({"gluon_error": trouble}))


if __name__ == "__main__":
    _run_here()
