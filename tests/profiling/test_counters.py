import pytest

from snippets.bench import counters
from snippets.compiling import cards
from snippets.compiling.compiler import TARGETS
from snippets.profiling.occupancy import Multiprocessor, resident_programs

REPORT = """\
==PROF== Connected to process 7 (python)
"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"
"0","copy<a, b>(int)","dram__bytes_read.sum","byte","1,048,576"
"0","copy<a, b>(int)","dram__bytes_write.sum","byte","n/a"
"1","add_kernel","dram__bytes_read.sum","byte","12"
"""


def test_launches_are_read_in_order():
    assert counters.parse(REPORT) == [
        ("copy<a, b>(int)", {"DRAM bytes read": 2**20}),
        ("add_kernel", {"DRAM bytes read": 12}),
    ]


def test_the_newest_cards_have_other_names_for_the_dram_counters():
    old, new = counters.metrics_for((10, 0)), counters.metrics_for((12, 0))
    assert old[0] == "dram__bytes_read.sum" and old[2:] == new[2:]
    assert new[:2] == ["dram__bytes_op_read.sum", "dram__bytes_op_write.sum"]
    renamed = REPORT.replace("dram__bytes_", "dram__bytes_op_")
    assert counters.parse(renamed) == counters.parse(REPORT)


def test_a_missing_or_refused_profiler_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(counters.CountersError, match="not on the PATH"):
        counters.count(["work"])
    ncu = tmp_path / "ncu"
    ncu.write_text('#!/bin/sh\necho "==ERROR== ERR_NVGPUCTRPERM" > "$9"\n')
    ncu.chmod(0o755)
    with pytest.raises(counters.CountersError, match="may not read the counters"):
        counters.count(["work"])


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ((4, 32, 0), (16, "warps")),
        ((1, 16, 0), (32, "program slots")),
        ((8, 128, 0), (2, "registers")),
        ((8, 129, 0), (1, "registers")),
        ((4, 32, 113 * 1024), (2, "shared memory")),
        ((4, 32, 114 * 1024), (1, "shared memory")),
        ((4, 32, 256 * 1024), (0, "shared memory")),
    ],
)
def test_programs_on_an_h100s_sm(kernel, expected):
    assert resident_programs(Multiprocessor(), *kernel) == expected


@pytest.mark.parametrize(
    ("capability", "kernel", "expected"),
    [
        # Turing keeps no shared memory back, and hands it out 256 bytes at a time.
        ((7, 5), (4, 32, 64 * 1024), (1, "shared memory")),
        ((7, 5), (1, 32, 4096), (16, "program slots")),
        ((7, 5), (1, 32, 4353), (14, "shared memory")),
        ((7, 5), (4, 32, 0), (8, "warps")),
        ((8, 0), (1, 16, 0), (32, "program slots")),
        ((8, 6), (1, 16, 0), (16, "program slots")),
        ((8, 9), (4, 16, 0), (12, "warps")),
        ((11, 0), (1, 16, 0), (24, "program slots")),
        ((12, 0), (1, 16, 0), (24, "program slots")),
        ((12, 1), (1, 16, 0), (24, "program slots")),
    ],
)
def test_programs_on_other_cards(capability, kernel, expected):
    assert resident_programs(cards.multiprocessor(*capability), *kernel) == expected


@pytest.mark.parametrize("card", [card for card in cards.CARDS if card.is_nvidia])
def test_the_largest_program_that_a_card_takes_fills_its_sm(card):
    sm = cards.multiprocessor(*card.capability)
    assert TARGETS[card.target].shared_limit + sm.shared_reserved == sm.shared_bytes


@pytest.mark.parametrize(
    "name", ["RTX4090", "NVIDIA GeForce RTX 4090", "4090", "sm_89"]
)
def test_a_card_goes_by_several_names(name):
    assert cards.named(name).name == "RTX 4090"
