import itertools
import shlex

import pytest

from scripts import fences
from snippets import runtime
from snippets.checking.plan import check_here
from snippets.paths import PACKAGE
from snippets.running.apart import call_apart
from tests.checking.support import SUBJECTS, assert_says, edited
from tests.support import ROOT

BLOCKS = fences.find((ROOT / "docs/lessons/your-own-kernel.md").read_text("utf-8"))
SHOWN = {
    block.body.strip(): output.body
    for block, output in itertools.pairwise(BLOCKS)
    if block.language == "bash" and "output" in output.classes
}


def test_bad_arguments_get_a_message(command, tmp_path, capfd):
    assert command("check", "none.py") == (
        1,
        "triton-measured: none.py does not exist\n",
    )
    assert "is a folder" in command("check", tmp_path)[1]
    for sizes in ("0", "3,x", "-1", ""):
        with pytest.raises(SystemExit):
            command("check", "none.py", f"--sizes={sizes}")
        assert "is not a whole number above 0" in capfd.readouterr().err


@pytest.mark.full
@pytest.mark.skipif(runtime.HAS_GPU, reason="a card adds its own lines")
@pytest.mark.parametrize("line", SHOWN)
def test_the_lesson_shows_what_the_command_prints(command, line):
    _, verb, file, *options = shlex.split(line)
    status, printed = command(verb, PACKAGE / "kernels/own" / file, *options)
    assert printed == SHOWN[line]
    assert status == ("Wrong" in printed)


def test_the_lesson_shows_each_of_its_files():
    files = {path.name for path in PACKAGE.glob("kernels/own/[!_]*.py")}
    assert {shlex.split(line)[2] for line in SHOWN} == files


def reports_on(jobs):
    """For a process that compiles as well."""
    return [check_here(path, sizes, None, targets) for path, sizes, targets in jobs]


@pytest.mark.full
def test_what_needs_the_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def job(name, edits, sizes=(64,), targets=("sm_90",)):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        return edited(name, edits, folder), sizes, targets

    deep = {"num_stages=2": "num_stages=3", "(32, 16)": "(128,)"}
    fallback = {"num_stages=2": "num_stages=4", "(32, 16)": "(128, 16)"}
    exact = {
        "tl.dot(a, b, total)": "tl.dot(a, b * 1.002, total, input_precision='ieee')"
    }
    assembly = (
        'tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [y], y.dtype, True, 1)'
    )
    jobs = {
        "Right in all": job("matmul", {}, (64, 33)),  # in TF32
        "size 64: result[": job("matmul", exact),  # where TF32 is no excuse
        "compiled for sm_89...out of resource: shared memory...Wrong": job(
            "matmul", deep, targets=("sm_90", "sm_89")
        ),
        "Right in": job("matmul", fallback, targets=("sm_90", "sm_89")),
        "size 5: ...power of 2...cols = tl.program_id(0), tl.arange...Wrong": job(
            "pick", {"triton.next_power_of_2(n)": "n"}, (64, 5)
        ),
        "Z is on the CPU...Wrong": job("axpy", {"empty_like(x)": "empty(len(x))"}),
        "Not checked...cannot be simulated": job(
            "axpy", {"x + y, m": f"x + {assembly}, m"}
        ),
    }
    reports = call_apart(f"{__name__}:reports_on", [*jobs.values()])
    for message, report in zip(jobs, reports, strict=True):
        assert_says(report, message)


@pytest.mark.gpu
@pytest.mark.parametrize("name", sorted(path.stem for path in SUBJECTS.glob("*.py")))
def test_what_is_called_right_is_right_on_a_card(command, name):
    status, printed = command("check", SUBJECTS / f"{name}.py", "--large", 1024)
    assert status == 0 and "of the limit" in printed, printed
