"""Every session of the debugging page, replayed; and the bug and its cure."""

import shutil

import pytest

from snippets.compiling.compiler import compile_launches
from snippets.pitfalls.debugging import fixed, row_sum, with_static_assert
from tests.pitfalls.transcripts import replay, sessions
from tests.support import ROOT, assert_close, randn

PAGE = ROOT / "docs/troubleshooting/debugging.md"

ON_AN_H100 = """
import pytest, torch
from snippets.pitfalls.debugging import fixed, with_device_print, with_static_assert

x = torch.empty(2, 6, device="meta")
fixed.row_sum(x, 4)
with_device_print.row_sum(x, 4)
with pytest.raises(Exception, match="BLOCK must divide WIDTH"):
    with_static_assert.row_sum(x, 4)
"""


@pytest.mark.parametrize("session", sessions(PAGE))
def test_the_sessions(session, tmp_path):
    if "compute-sanitizer" in session.body and not shutil.which("compute-sanitizer"):
        pytest.skip("needs compute-sanitizer on the PATH")
    replay(session, tmp_path, "row_sum.py")


def check(script, width, block):
    x = randn(3, width)
    scale = x.double().abs().sum(1)
    assert_close(script.row_sum(x, block), x.double().sum(1), ulps=2, scale=scale)


@pytest.mark.parametrize("width", [1, 255, 256, 257, 1000, 1024])
def test_the_fixed_kernel(width, checked_bounds):
    check(fixed, width, 256)


@pytest.mark.parametrize(
    ("script", "width"), [(row_sum, 100), (row_sum, 1024), (with_static_assert, 1024)]
)
def test_the_bug_hides_in_one_block_or_in_whole_blocks(script, width, checked_bounds):
    check(script, width, 256)


def test_the_compiler_takes_the_fix_and_the_print_and_refuses_the_false_assertion():
    plain, printing = (one.listings["ptx"] for one in compile_launches(ON_AN_H100))
    assert "vprintf" in printing and "vprintf" not in plain
