import re
import shutil

import pytest

from snippets import cli, ops
from snippets.commands.profile import operation_names
from snippets.compiling.compiler import compile_launches
from tests.support import HAS_GPU

SCRIPT = """
import sys, torch, triton, triton.language as tl

@triton.jit
def increment(x_ptr, BLOCK: tl.constexpr = 1024):
    at = x_ptr + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) + 1)

x = torch.zeros(2**24, device="cuda")
for _ in range(7):
    increment[lambda meta: (len(x) // meta["BLOCK"],)](x)
print("x is", x[0].item(), sys.argv[1:])
assert "fail" not in sys.argv
"""


def test_a_script_runs_once_and_its_kernel_is_described(tmp_path, capfd):
    script = tmp_path / "my kernel.py"
    script.write_text(SCRIPT)
    assert cli.main(["profile", "--detailed", str(script), "--", "--size", "$x"]) == 0
    out = re.sub(" +", " ", capfd.readouterr().out)
    assert out.count(f"x is {7.0 if HAS_GPU else 0.0} ['--size', '$x']") == 1
    for line in ("launches 7", "programs 16,384, of 4", "occupancy 100%", "spills 0"):
        assert line in out
    assert "tensors 67.1 MB" in out and "2 × ld.global.v4" in out
    assert ("copy bandwidth" in out) == HAS_GPU != ("No GPU" in out)
    if HAS_GPU and shutil.which("ncu") and "No counters: this user" not in out:
        assert "sectors loaded 2,097,152" in out


def test_a_script_that_fails_keeps_what_was_found(tmp_path, capfd):
    script = tmp_path / "failing.py"
    script.write_text(SCRIPT)
    assert cli.main(["profile", str(script), "fail"]) == 1
    out, errors = capfd.readouterr()
    assert "increment(BLOCK=1024)" in out and "AssertionError" in errors


@pytest.mark.skipif(HAS_GPU, reason="a card would refuse these launches itself")
def test_what_cannot_be_profiled_without_a_gpu_is_said(tmp_path, capfd):
    script = tmp_path / "limits.py"
    script.write_text(
        f"{SCRIPT}increment[1, 70000](x)\nincrement[(1,)](x, num_warps=64)\n"
        "from snippets import ops\nops.relu(x)"
    )
    assert cli.main(["profile", str(script)]) == 1
    out, errors = capfd.readouterr()
    assert "stop at 65,535" in out and "at most 32 warps" in out
    assert "a script that calls ops needs a GPU" in errors


def test_an_operation(capfd):
    assert cli.main(["profile", "matmul", "--size", "2048"]) == 0
    out = re.sub(" +", " ", capfd.readouterr().out)
    assert "tensors 25.2 MB" in out
    assert ("rate of a large matmul" in out) == HAS_GPU


@pytest.mark.interpreter
def test_every_operation_has_a_call_that_launches_its_own_kernel():
    assert operation_names() == ops.__all__
    code = f"""
from snippets.profiling.operations import call
for name in {ops.__all__}:
    call(name, 256)[0]()
"""
    assert len(compile_launches(code)) >= len(ops.__all__)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nothing"], "neither a script nor an operation; try add, attention"),
        (["add", "--size", "0"], "--size must be from 1"),
        (["add", "3"], "no arguments but --size"),
        ([__file__, "--size", "3"], "a script chooses its own sizes"),
    ],
)
def test_bad_arguments(arguments, words, capsys):
    assert cli.main(["profile", *arguments]) == 1
    assert words in capsys.readouterr().err
