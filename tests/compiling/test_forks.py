"""A forked run starts afresh, and one that goes wrong leaves the next unharmed."""

import pytest

from snippets.compiling import forks
from snippets.paths import python_environment


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(code, *args):
        (tmp_path / "mine.py").write_text(f"import os, sys\n{code}")
        environment = python_environment(TRITON_INTERPRET="0")
        return forks.run_module("mine", *args, environment=environment)

    return run


def test_a_run_has_its_arguments_and_nothing_of_the_last_run(run):
    assert run("sys.left = 1; print(7); print('note', file=sys.stderr)") == (
        0,
        "note\n",
    )
    assert run("assert sys.argv[1:] == ['3'] and not hasattr(sys, 'left')", 3) == (
        0,
        "",
    )


def test_no_kernel_is_imported_ahead_of_a_run(run):
    assert (
        run("assert not {'snippets.kernels', 'snippets.ops'} & {*sys.modules}")[0] == 0
    )


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("os._exit(3)", 3, ""),
        ("os.kill(os.getppid(), 9)", 1, "ended with status -9"),
    ],
)
def test_a_failure_is_reported_and_the_next_run_works(run, code, status, words):
    found, errors = run(code)
    assert found == status and words in errors
    assert run("") == (0, "")
