"""`--full` adds the slow tests, and a run without it says that they are missing."""

import pytest

TESTS = """
import pytest

@pytest.fixture
def built_site(): ...

@pytest.fixture
def site(built_site): ...

def test_quick(): ...

def test_reading_the_site(site): ...

@pytest.mark.full
def test_marked(): ...
"""


@pytest.mark.parametrize(
    ("options", "passed", "left_out"),
    [
        ([], 1, 2),
        (["-n", "2"], 1, 2),
        (["-k", "not marked"], 1, 1),
        (["--full"], 3, 0),
        (["--full", "-m", "full"], 2, 0),
    ],
    ids=str,
)
def test_what_runs_and_what_the_summary_says(project, options, passed, left_out):
    project.write("test_some.py", TESTS)
    printed = project.run("-m", "pytest", "test_some.py", *options).stdout
    assert f" {passed} passed" in printed
    assert ("Add --full to run them" in printed) == bool(left_out)
    assert not left_out or f"Left out: {left_out} " in printed
