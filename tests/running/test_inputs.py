"""Notebooks, and files that cannot be run to their end."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from snippets.running.sources import is_for_pytest
from tests.running.support import traced

pytestmark = pytest.mark.xdist_group("traced")

IMPORTS = "import torch, triton, triton.language as tl\n"
KERNEL = "@triton.jit\ndef fill(x):\n    tl.store(x + tl.arange(0, 8), {})\n"
LAUNCH = 'x = torch.zeros(8, device="cuda")\nfill[(1,)](x)\n'


def test_a_notebook_runs_its_cells_and_names_the_cell_of_a_bug(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = [
        f"!touch ran\n%pip install triton\n{IMPORTS}",
        f"%%writefile mine.py\n{IMPORTS}{KERNEL.format(2.0)}{LAUNCH}",
        "!python mine.py",
        f"\n\n{KERNEL.format(1.0)}",
        f"%%time\n{LAUNCH}display(x)",
        "%timeit -n 100 -r 3 fill[(1,)](x)",
        "fill[(1,)](x[:5])",
    ]
    notebook = new_notebook(
        cells=[new_markdown_cell("# A"), *map(new_code_cell, cells)]
    )
    nbformat.write(notebook, path := tmp_path / "my work.ipynb")
    trace, errors = traced(path)
    assert trace.n_launches == 4, errors
    [finding] = trace.findings
    assert str(finding.site) == "my work.ipynb, cell 4:5"
    assert finding.site.text == "tl.store(x + tl.arange(0, 8), 1.0)"
    assert "The notebook's `!touch ran` was not run." in trace.notes
    assert [*tmp_path.iterdir()] == [path]


GLUON = """\
from triton.experimental import gluon
@gluon.jit
def fill(x):
    pass
"""
ASSEMBLY = 'tl.inline_asm_elementwise("mov.b32 $0, 0;", "=r", [], tl.float32, True, 1)'


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.py", KERNEL.format(ASSEMBLY) + LAUNCH, "inline assembly"),
        ("a.py", GLUON + LAUNCH, "written in Gluon, which cannot be simulated"),
        ("a.py", "torch.cuda.FloatTensor(3)", "a.py:2 needs a real GPU"),
        ("a.ipynb", "", "a.ipynb is not a notebook"),
    ],
)
def test_what_cannot_be_run_gets_one_sentence(name, text, words, tmp_path):
    (tmp_path / name).write_text(IMPORTS + text)
    trace, errors = traced(tmp_path / name)
    assert words in trace.failure and "\n" not in trace.failure
    assert not trace.findings and "Traceback" not in errors


@pytest.mark.parametrize(
    ("value", "launch", "words"),
    [
        ("tl.make_tensor_descriptor(x, [8], [1], [8]).load([0])", "[(1,)]", "no alloc"),
        ("1.0", "", "outside of the scope of a kernel"),
    ],
)
def test_a_known_error_gets_its_cause(value, launch, words, tmp_path):
    text = IMPORTS + KERNEL.format(value) + LAUNCH.replace("[(1,)]", launch)
    (tmp_path / "a.py").write_text(text)
    trace, errors = traced(tmp_path / "a.py")
    assert words in trace.failure
    assert "line 6" in errors and "troubleshooting/errors.html#" in errors


MAIN = 'if __name__ == "__main__":\n    '


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.py", "def test_a(): ...", True),
        ("a.py", "class TestA: ...", True),
        ("a.py", "def add(): ...", False),
        ("test_a.py", "def test_a(n): ...\ntest_a(3)", False),
        ("a.py", f"def test_a(): ...\n{MAIN}benchmark()", False),
        ("test_a.py", f"def test_a(): ...\n{MAIN}benchmark()", True),
    ],
)
def test_which_files_are_for_pytest(name, text, expected, tmp_path):
    (tmp_path / name).write_text(text)
    assert is_for_pytest(tmp_path / name) == expected
