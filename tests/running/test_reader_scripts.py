"""Scripts in the styles that people write, each in the folder of its verdict.

right/    runs on a card, and its own check passes
wrong/    compiles, but its result rests on luck, or a tensor is out of its reach
refused/  the compiler or the card refuses the launch

In the last two, `# here` marks the line that `trace` must name. The labels are
model-labelled, and the test marked `gpu` holds them against a card.
"""

import re
from pathlib import Path

import pytest

from snippets.running.sources import is_for_pytest
from tests.running.support import traced
from tests.support import run_python

FOLDER = Path(__file__).parents[1] / "reader_scripts"

# One worker takes them all, so that torch is imported once.
pytestmark = pytest.mark.xdist_group("traced")


def scripts(*labels):
    found = [path for label in labels for path in sorted(FOLDER.glob(f"{label}/*.py"))]
    return pytest.mark.parametrize("script", [*map(_case, found)])


def _case(path):
    is_slow = re.search("import pytest|perf_report|import ops", path.read_text("utf-8"))
    marks = [pytest.mark.full] if is_slow else []
    return pytest.param(path, id=f"{path.parent.name}/{path.stem}", marks=marks)


@scripts("right")
def test_a_right_script_runs_to_its_end_with_no_finding(script):
    trace, errors = traced(script)
    assert trace.n_launches and not trace.findings and not trace.failure, errors


@scripts("wrong", "refused")
def test_the_first_finding_names_the_marked_line(script):
    lines = script.read_text("utf-8").splitlines()
    [marked] = [n for n, line in enumerate(lines, 1) if line.endswith("# here")]
    trace, errors = traced(script)
    assert trace.findings, errors
    first = trace.findings[0]
    assert first.site.file == str(script)
    assert first.site.line <= marked <= first.site.last_line
    assert (first.kind == "refused") == (script.parent.name == "refused")
    assert "Traceback" not in errors


@pytest.mark.gpu
@scripts("right", "wrong", "refused")
def test_the_label_holds_on_a_card(script, tmp_path):
    """Luck cannot be tested for, so a wrong script need only get past the compiler."""
    if "perf_report" in script.read_text("utf-8"):
        pytest.importorskip("pandas")
    pytest_ = ["-m", "pytest", "-c", "/dev/null", "--tb=native"] * is_for_pytest(script)
    ran = run_python(*pytest_, script, cwd=tmp_path)
    printed = ran.stdout + ran.stderr
    if script.parent.name == "right":
        assert ran.returncode == 0, printed
        return
    in_triton = ran.returncode != 0 and re.search(r"triton/runtime/jit\.py", printed)
    refused = in_triton and "cannot be accessed from Triton" not in printed
    assert bool(refused) == (script.parent.name == "refused"), printed
