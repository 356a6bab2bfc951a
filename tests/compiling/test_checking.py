"""One process simulates a launch, and says whether each card would take it."""

import textwrap

import pytest

from snippets.compiling import forks
from snippets.running.script import checking_environment

pytestmark = pytest.mark.xdist_group("traced")

START = """\
import pytest, torch, triton, triton.language as tl
from snippets.compiling.checking import RefusedError, compiling_too
from snippets.simulator.tracer import tracing

@triton.jit
def halved(x):
    return x ** 0.5  # line 7

@triton.jit
def total(x_ptr, out_ptr, BAD: tl.constexpr = False):
    x = tl.load(x_ptr + tl.arange(0, 8))
    if BAD:
        x = halved(x)
    tl.store(out_ptr, x.sum() + tl.max(tl.sigmoid(x * 0)))

@triton.jit
def square(x_ptr, out_ptr, N: tl.constexpr, K: tl.constexpr):
    rows, inner = tl.arange(0, N), tl.arange(0, K)
    x = tl.load(x_ptr + rows[:, None] * K + inner[None, :])
    y = tl.load(x_ptr + rows[None, :] * K + inner[:, None])
    tl.store(out_ptr + rows[:, None] * N + rows[None, :], tl.dot(x, y))

x, out = torch.arange(8.0), torch.zeros(1)
wide, product = torch.ones(32, 1024, dtype=torch.float16), torch.zeros(32, 32)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(code):
        (tmp_path / "mine.py").write_text(START + textwrap.dedent(code))
        status, errors = forks.run_module("mine", environment=checking_environment())
        assert status == 0, errors
        return errors

    return run


def test_compiling_and_simulating_take_turns_and_a_refusal_has_its_line(run):
    run("""
    with tracing() as trace, compiling_too(["sm_90", "gfx942"]):
        for warps in (1, 2):
            assert "ptx" in total[[1]](x, out, num_warps=warps).asm
            assert out.item() == 28.5
        with pytest.raises(RefusedError, match="operand type|__pow__") as refused:
            total[(1,)](x, out, BAD=True)
        assert (refused.value.file, refused.value.line) == (__file__, 7)
        with pytest.raises(RefusedError, match="axis 1, which stops at 65,535"):
            total[1, 2**16](x, out, num_warps=1)
    assert trace.n_launches == 2
    assert total[(1,)](x, out) is None
    """)


def test_each_card_has_its_own_shared_memory_and_its_own_configuration(run):
    run("""
    refused = []
    configs = [triton.Config({"K": 1024}), triton.Config({"K": 16})]
    with tracing(), compiling_too(["sm_89", "sm_80"], refused.append):
        square[(1,)](wide, product, 32, 1024)
        assert product[0, 0] == 1024
        triton.autotune(configs, key=[])(square)[(1,)](wide, product, 32)
        assert product[0, 0] == 16
    [only] = refused
    assert only.target == "sm_89" and "shared memory" in only.reason
    assert "square[(1,)](wide, product, 32, 1024)" in str(only)
    """)


def test_a_cache_that_cannot_be_written_is_done_without(run):
    errors = run("""
    triton.knobs.cache.dir = __file__ + "/cache"
    with compiling_too():
        assert "ptx" in total[(1,)](x, out).asm
    """)
    assert errors.count("is done without") == 1
