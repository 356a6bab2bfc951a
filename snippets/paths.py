"""Where the package, the site's sources and the records are, installed or not."""

import functools
import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# A wheel carries the site's sources inside the package; a checkout has them beside it.
SITE = PACKAGE / "site" if (PACKAGE / "site").is_dir() else PACKAGE.parent

PUBLISHED_RESULTS = SITE / "docs" / "results"

RESULTS_VARIABLE = "TRITON_MEASURED_RESULTS"


def own_results() -> Path:
    """The folder of the reader's own records: where `bench` writes by default."""
    return Path(os.environ.get(RESULTS_VARIABLE) or "triton-results").resolve()


def python_environment(**variables: str) -> dict[str, str]:
    """The environment for a child Python that must import this copy of the package."""
    search_path = [str(PACKAGE.parent), os.environ.get("PYTHONPATH", "")]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        **variables,
    }


# The parts of this package that run a reader's code, as against those that it teaches.
_MACHINERY = (
    "browser checking compiling ops profiling running runtime simulator torch_hooks "
    "triton_hooks"
)
_LIBRARIES = ("torch", "triton", "numpy", "_pytest", "pluggy", "IPython")


@functools.cache
def is_readers(file: str) -> bool:
    """Whether code in `file` is the reader's, and not Python's, torch's or our own."""
    if file.startswith(f"{PACKAGE}/"):
        part = Path(file).relative_to(PACKAGE).parts[0]
        return part.removesuffix(".py") not in _MACHINERY.split()
    # By where they were imported from, since a build from source lies anywhere.
    paths = (getattr(sys.modules.get(name), "__path__", ()) for name in _LIBRARIES)
    if any(file.startswith(f"{folder}/") for path in paths for folder in path):
        return False
    pythons_own = ("<frozen", f"{Path(functools.__file__).parent}/")
    return "-packages/" in file or not file.startswith(pythons_own)
