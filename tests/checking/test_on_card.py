"""The part that needs a GPU: here with a clock that says what it is told to."""

import pytest
import torch

from snippets.bench import card, timing
from snippets.bench.records import Ceilings
from snippets.checking.on_card import time_on_card
from snippets.checking.report import Report, Work
from tests.checking.support import assert_says, edited

WORK = Work(size=100, bytes=1200, flops=0)
ANY_DEVICE = {"    assert x.is_cuda and y.is_cuda\n": ""}


@pytest.fixture
def fake_card(monkeypatch):
    """Each contender in turn takes twice as long as the last, and the floor is 1 µs."""
    seconds = iter([2e-6, 4e-6, 8e-6])

    def clock(contender):
        contender.run()
        taken = next(seconds)
        return lambda: [taken] * 5

    monkeypatch.setitem(timing.CLOCKS, "device", clock)
    monkeypatch.setattr(card, "ceilings", lambda: Ceilings(1.2e9, 1e12))
    monkeypatch.setattr(torch.cuda, "synchronize", lambda: None)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "NVIDIA Pretend")
    monkeypatch.setattr(torch, "compile", lambda function: function)


def timed(name, edits, folder):
    report = Report()
    time_on_card(edited(name, edits, folder), WORK, report, device="cpu")
    return report


@pytest.mark.interpreter
@pytest.mark.parametrize(
    ("name", "edits"),
    [("axpy", ANY_DEVICE), ("momentum", {}), ("dot_product", {}), ("pick", {})],
)
def test_each_time_stands_beside_the_floor(fake_card, tmp_path, name, edits):
    assert_says(
        timed(name, edits, tmp_path),
        "Right...On this Pretend...the floor is 1.00 µs: mine 2.00 µs...50% of the "
        "limit reference 4.00 µs...25% of the limit torch.compile 8.00 µs",
    )


@pytest.mark.interpreter
def test_what_is_wrong_on_the_card_is_not_timed(fake_card, tmp_path):
    report = timed("axpy", ANY_DEVICE | {"x + y, mask": "x - y, mask"}, tmp_path)
    assert report.timings is None
    assert_says(report, "size 100 on the GPU: a result is off by...Wrong")


@pytest.mark.interpreter
def test_a_compiler_that_fails_costs_only_its_row(fake_card, tmp_path, monkeypatch):
    monkeypatch.setattr(torch, "compile", lambda function: lambda *args: 1 / 0)
    report = timed("axpy", ANY_DEVICE, tmp_path)
    assert "reference" in report.timings and "compile" not in report.timings
    assert_says(report, "torch.compile was not timed: ZeroDivisionError...Right")


@pytest.mark.gpu
def test_a_real_card_is_timed(tmp_path):
    report = Report()
    time_on_card(edited("axpy", {}, tmp_path), Work(2**24, 12 * 2**24, 0), report)
    assert report.is_right and not report.notes
    assert_says(report, "mine...of the limit reference...torch.compile...of the limit")
