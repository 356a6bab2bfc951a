"""The judge's own rules, whatever the exercise."""

import signal
import subprocess
import time
from unittest import mock

import pytest

from scripts.directives.exercises import budgets
from snippets.exercises import catalog, checker, pace
from snippets.exercises.judge import judge as judge_file
from snippets.exercises.judging import judge
from tests.exercises.support import assert_solved, assert_told, edited

pytestmark = pytest.mark.interpreter

ADD = catalog.find("masked-add")
LAUNCH = "    out = torch.empty_like(x)\n"
STORE = "    tl.store("


def judged(edits, exercise=ADD):
    return judge(exercise.name, edited(exercise, edits))


@pytest.fixture
def short_counts(monkeypatch):
    monkeypatch.setattr(pace, "KERNEL_LINES", 50)
    monkeypatch.setattr(pace, "PYTHON_LINES", 50)


def test_it_needs_no_file_process_signal_or_clock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        mock.patch.multiple(signal, signal=None, setitimer=None),
        mock.patch.object(subprocess, "Popen", None),
        mock.patch.multiple(time, process_time=None, monotonic=None),
    ):
        verdict = judged({})
    assert_solved(verdict)
    assert not list(tmp_path.iterdir())


def test_the_verdict_holds_the_trace_of_the_failing_case():
    verdict = judged({"x_ptr + offsets, mask=exists": "x_ptr + offsets"})
    assert (verdict.case, verdict.line) == ("n = 100", 13)
    (launch,) = verdict.trace.launches
    assert launch.tensors[0].shape == (100,) and launch.accesses[-1].stopped
    assert verdict.trace.findings[0].site.text == "x = tl.load(x_ptr + offsets)"
    assert judged({}).trace is None


def test_a_known_error_comes_with_its_cause():
    verdict = judged({"tl.arange(0, BLOCK)": "tl.arange(0, BLOCK - 1)"})
    assert_told(verdict, "must be a power of 2...See troubleshooting/errors.html#")


def test_a_wrong_value_is_the_same_on_every_run():
    first, second = (judged({"x + y, mask": "x - y, mask"}) for _ in range(2))
    assert "but should be" in first.problem and first.problem == second.problem


@pytest.mark.parametrize(
    "work",
    [
        "x = x + y - y",
        "x = x.clone()",
        "x = torch.tensor(x.tolist())",
        "x = torch.from_numpy(x.numpy() * 1)",
        "x.mul_(1)",
        "torch.empty_like(x).copy_(x)",
        "torch.add(x, y, out=torch.empty_like(x))",
    ],
)
def test_computing_with_torch_does_not_pass(work):
    assert_told(judged({LAUNCH: f"    {work}\n{LAUNCH}"}), f"kernel's job...{work}")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({STORE: f"    while n > 0:\n        pass\n{STORE}"}, "program 0 ran 50"),
        (
            {STORE: f"    while n > 0:\n        x += tl.load(y_ptr)\n{STORE}"},
            "program 0 ran 50 lines and reached no new memory",
        ),
        (
            {
                STORE: "    while n > 0:\n        offsets += BLOCK\n"
                f"        x += tl.load(y_ptr + offsets, offsets < n, 0.0)\n{STORE}"
            },
            "program 0 ran 50",
        ),
        ({LAUNCH: f"    while True: pass\n{LAUNCH}"}, "Python ran 50 lines"),
        ({"import triton\n": "import triton\nwhile True: pass\n"}, "Python ran 50"),
    ],
    ids=["empty", "same load", "masked off", "launcher", "module"],
)
def test_a_loop_that_gets_nowhere_is_stopped(short_counts, edits, message):
    assert_told(judged(edits), f"{message}...is there an endless loop?")


@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("masked-add", {"triton.cdiv(len(x), block)": "40"}),
        ("long-row-sum", {}),
    ],
    ids=["idle programs", "long loop"],
)
def test_an_answer_that_keeps_getting_somewhere_is_not(short_counts, name, edits):
    assert_solved(judged(edits, catalog.find(name)))


def test_running_out_of_time_is_not_called_an_endless_loop(tmp_path):
    path = tmp_path / "answer.py"
    path.write_text(edited(ADD, {"triton.cdiv(len(x), block)": "10**6"}))
    verdict = checker.check_here(ADD.name, path, seconds=0.5)
    assert_told(verdict, "not finished after 0.5 s...of 1,000,000 programs")
    assert "endless" not in verdict.problem


def test_the_page_states_each_budget():
    stated = budgets(catalog.find("persistent-scale"))
    assert "| launches | programs a launch | lanes a load or store |" in stated
    assert "| `n = 1000` | 8,000 | 1 | 3 | 128 |" in stated
    assert "20,000 lines" in stated and "120 s" in stated
    assert "| `32 × 48` | 12,288 | 384 | 1,024 |" in budgets(catalog.find("transpose"))


def test_a_grader_reads_a_report_or_judges_in_its_own_process(monkeypatch):
    here = lambda function, *arguments: checker.check_here(*arguments)
    monkeypatch.setattr(checker, "call_apart", here)
    report = checker.check(ADD.starter)
    assert (report.exercise, report.path) == (ADD, ADD.starter)
    assert report.verdict.problem and "FAIL" in str(report)
    assert judge_file(ADD, ADD.starter, 60).problem == report.verdict.problem
