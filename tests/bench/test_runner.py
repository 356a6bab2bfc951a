import math
from functools import partial

import pytest
import torch
from torch._dynamo.utils import counters

from snippets.bench import checking, runner
from snippets.bench.fingerprint import suite_names
from snippets.bench.suite import Case, Contender, Problem, SkipCaseError, Unavailable


def error(actual, expected):
    return checking.relative_error(*map(checking.as_tensors, (actual, expected)))


def test_error_is_a_ratio_of_norms_over_all_chunks(monkeypatch):
    monkeypatch.setattr(checking, "CHUNK", 3)
    expected = torch.full((4, 4), 2.0, dtype=torch.float64)
    actual = expected.float()
    actual[3, 3] = 3
    assert error(actual, expected) == pytest.approx(1 / 8)


def test_the_worst_output_counts_and_nan_never_passes():
    one, nan = torch.ones(3), torch.tensor([1, 1, math.nan])
    assert error((one, one * 0), (one, one)) == 1
    assert error((nan, one), (one, one)) == math.inf
    assert error([1.0, 1.0, 1.0], one.numpy()) == 0
    with pytest.raises(ValueError, match="shapes"):
        error(one, (one, one))


def test_a_quick_run_takes_three_cases_of_each_experiment():
    cases = [Case(name, str(i), None) for name in "ab" for i in range(5)]
    assert runner.chosen(cases, quick=True) == [0, 2, 4, 5, 7, 9]
    assert runner.chosen(cases, quick=False) == list(range(10))


@pytest.mark.parametrize("suite", suite_names())
def test_each_case_has_an_address_of_its_own(suite):
    addresses = [f"{c.experiment}/{c.label}" for c in runner.suite_cases(suite)]
    assert len(set(addresses)) == len(addresses) > 0
    assert all(address.count("/") == 1 for address in addresses)


@pytest.mark.parametrize(
    ("raised", "reason"),
    [(torch.OutOfMemoryError(), "does not fit"), (SkipCaseError("no fp8"), "no fp8")],
)
def test_a_case_that_the_card_cannot_run_is_skipped_with_the_reason(raised, reason):
    def setup():
        raise raised

    outcome = runner.measure_case(Case("sizes", "huge", setup, {"n": 1}))
    assert reason in outcome.skipped
    assert (outcome.results, outcome.params) == ({}, {"n": 1})


def test_an_unaligned_case_is_not_given_the_code_compiled_for_an_aligned_one():
    def compile_for(x):
        torch.compile(lambda x: x.view(8, 8), fullgraph=True)(x)
        raise SkipCaseError("there is nothing to time")

    before = counters["aot_autograd"].copy()
    for x in (torch.ones(64), torch.ones(65)[1:]):
        runner.measure_case(Case("inputs", "ones", partial(compile_for, x)))
    done = counters["aot_autograd"] - before
    assert (done["ok"], done["autograd_cache_hit"]) == (2, 0)


@pytest.mark.gpu
def test_only_right_contenders_are_timed():
    x = torch.randn(2**20, device="cuda")
    contenders = {
        "right": Contender(lambda: x + x, measures=lambda: {"answer": 42}),
        "writes nothing": lambda: torch.empty_like(x),
        "wrong": lambda: x + 1,
        "too large": lambda: x.new_empty(2**45),
        "missing": Unavailable("not installed"),
        "two launches": Contender(lambda: x * 4 / 2, "graph"),
        "from Python": Contender(lambda: x * 2, "wall"),
    }
    problem = Problem(contenders, lambda: 2 * x.double(), 0, 2 * x.nbytes)
    outcome = runner.measure_case(Case("e", "l", lambda: problem), quick=True)
    assert list(outcome.results) == ["right", "two launches", "from Python"]
    assert list(outcome.failed) == ["writes nothing", "wrong"]
    assert list(outcome.absent) == ["too large", "missing"]
    right = outcome.results["right"]
    assert (right.peak_bytes, right.measures) == (x.nbytes, {"answer": 42})
    assert checking.count_launches(contenders["two launches"]) == 2
