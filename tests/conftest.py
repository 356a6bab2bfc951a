"""The order of the tests, what they share, and markers for what they need."""

import contextlib
import faulthandler
import fcntl
import gc
import sys

import pytest
import torch

from snippets import runtime
from snippets.inspection import bounds_checked
from snippets.kernels.hopper import is_hopper
from tests.forked import child_python
from tests.support import ROOT, run_python

# Long tests go first, so that the workers end together. The site is built at the very
# start and read late, so that no worker waits for it. What is not listed comes last.
ORDER = (
    "tests/scripts/test_build.py::test_the_whole_site_builds_strictly",
    "tests/kernels/test_compiles.py",
    "tests/scripts/test_downloads.py::test_a_whole_file_runs",
    "tests/bench/test_fingerprint.py",
    "tests/gpt2",
    "tests/parallel",
    "tests/pitfalls",
    "tests/exercises",
    "tests/ops",
    "tests/test_installed.py",
    "tests/scripts",
    "tests/browser",
)


def pytest_collection_modifyitems(items):
    def place(item):
        return [*map(item.nodeid.startswith, ORDER), True].index(True)

    items.sort(key=place)


def pytest_collectstart():
    gc.disable()  # importing leaves little garbage


def pytest_collection_finish():
    gc.freeze()  # what is imported by now stays, so no collection need visit it
    if not runtime.HAS_GPU:  # on a card, garbage may hold gigabytes
        gc.set_threshold(20_000)
    gc.enable()


def pytest_unconfigure():
    gc.unfreeze()  # or Triton's bindings report leaks at exit


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and runtime.DEVICE != "cuda":
        pytest.skip("needs a GPU")
    if item.get_closest_marker("hopper") and not is_hopper():
        pytest.skip("needs a Hopper GPU")
    if item.get_closest_marker("interpreter") and not runtime.INTERPRETED:
        pytest.skip("needs the CPU interpreter")


@pytest.fixture(autouse=True)
def seeded():
    # torch.manual_seed formats a traceback for each kind of device that is absent.
    (torch if runtime.HAS_GPU else torch.default_generator).manual_seed(0)


@pytest.fixture(autouse=True)
def memory_given_back():
    """The tests of large offsets take gigabytes, which the other workers need too."""
    yield
    if runtime.DEVICE == "cuda" and torch.cuda.memory_reserved() > 2**30:
        torch.cuda.empty_cache()


@pytest.fixture(autouse=True)
def no_deadlock(request):
    """A kernel that hangs cannot be interrupted, so its worker ends, and that fails."""
    if is_timed := request.node.get_closest_marker("hopper"):
        faulthandler.dump_traceback_later(240, exit=True, file=sys.__stderr__)
    yield
    if is_timed:
        faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def poisoned_memory():
    """torch.empty gives NaN, so an output that nothing wrote cannot pass by luck."""
    torch.use_deterministic_algorithms(True, warn_only=True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.fixture
def checked_bounds():
    """On the interpreter, an access outside a tensor raises OutOfBoundsError."""
    with bounds_checked() if runtime.INTERPRETED else contextlib.nullcontext():
        yield


@pytest.fixture
def forked_children(monkeypatch):
    """Each Python that the code under test starts has torch imported already."""
    monkeypatch.setattr(sys, "executable", child_python())


@pytest.fixture(scope="session")
def built_site(tmp_path_factory, worker_id):
    """The folder of a strict build of the whole site, made once for all the workers."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    folder, verdict = shared / "built-site", shared / "built-site.txt"
    with (shared / "built-site.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not verdict.exists():
            command = "-m", "mkdocs", "build", "--strict", "-d", folder
            build = run_python(*command, cwd=ROOT)
            failure = f"status {build.returncode}\n{build.stderr}"
            verdict.write_text(failure if build.returncode else "", encoding="utf-8")
    if failure := verdict.read_text("utf-8"):
        pytest.fail(f"the site's build ended with {failure}", pytrace=False)
    return folder
