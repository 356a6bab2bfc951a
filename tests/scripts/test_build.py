"""What a strict build shows, and what stops it."""

import json

import pytest

from tests.support import ROOT, run_python

ADD = "snippets/kernels/basics/add.py"
RUN = 'run("add/sizes/2^24", "Triton")'
LOOP_IS_SLOW = (
    '{{ claim("NumPy wins", faster(run("add/cpu/2^24", "NumPy"), '
    'than=run("add/cpu/2^24", "Python loop"))) }}'
)


def included(target):
    return f'```python\n--8<-- "{target}"\n```'


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        (included("snippets/nothing.py"), "there is no file snippets/nothing.py"),
        (included(f"{ADD}:nothing"), "needs one marker [start:nothing]"),
        (included(f"{ADD}:1:999"), "with no line numbers"),
        ('{{ table("add/nothing") }}', "nothing"),
        ('{{ run("add/sizes/2^24", "Nobody").time }}', "Nobody"),
        (f"{{{{ {RUN}.speed }}}}", "no attribute 'speed'"),
        (f'{{{{ claim("It is instant", {RUN}.time < 0) }}}}', "is false on the H100"),
        ("[Gone](gone.md)", "gone.md"),
        ("[Gone](#gone)", "#gone"),
    ],
)
def test_a_fault_fails_the_build_with_its_page_and_cause(project, markdown, cause):
    build = project.build(markdown)
    assert build.returncode
    assert any("page.md" in x and cause in x for x in build.stderr.splitlines())


def test_a_missing_end_marker_fails_the_build(project):
    project.edit(ADD, "# --8<-- [end:kernel]", "")
    build = project.build(included(f"{ADD}:kernel"))
    assert build.returncode
    assert "page.md: broken include: add.py needs one marker [end:" in build.stderr


@pytest.mark.parametrize(
    ("new", "cause"), [('"format": 2', "newer format"), ("format", "is damaged")]
)
def test_an_unreadable_record_fails_the_build(project, new, cause):
    project.edit("docs/results/h100/add.json", '"format": 1', new)
    build = project.build("Any text.")
    assert build.returncode
    assert any("add.json" in x and cause in x for x in build.stderr.splitlines())


def test_a_number_in_a_sentence_is_the_records(project):
    path = project.root / "docs/results/h100/add.json"
    record = json.loads(path.read_text())
    for case in record["cases"]:
        if (case["experiment"], case["label"]) == ("sizes", "2^24"):
            case["results"]["Triton"]["median"] = 123e-6
    path.write_text(json.dumps(record))
    assert "It takes 123 µs" in project.html(f"It takes {{{{ {RUN}.time }}}}").replace(
        "\N{NO-BREAK SPACE}", " "
    )


def test_a_wrong_kernel_fails_its_page_and_stales_its_table(project):
    table = '{{ table("add/sizes") }}'
    assert 'class="stale"' not in project.html(table)
    project.edit(ADD, "x + y, mask", "x - y, mask")
    assert 'class="stale"' in project.html(table)
    project.write("basics.md", (ROOT / "docs/lessons/basics.md").read_text("utf-8"))
    tests = project.run("-m", "pytest", "basics.md")
    assert tests.returncode == 1
    assert "its output is not what the page shows" in tests.stdout


def test_a_readers_card_stands_beside_the_h100_with_its_differences(project):
    record = json.loads((ROOT / "docs/results/h100/add.json").read_text())
    record["stamp"]["card"] = "Mine <b>1</b>"
    for case in record["cases"]:
        if "NumPy" in case["results"]:
            case["results"]["NumPy"]["median"] = 1000.0
    project.write("triton-results/mine/add.json", json.dumps(record))
    html = project.html(f'{{{{ chart("add/sizes") }}}}\n\n{LOOP_IS_SLOW}')
    assert html.count('class="panel"') == 2
    assert "Where the Mine &lt;b&gt;1&lt;/b&gt; (yours) differs" in html
    assert "<b>1</b>" not in html


def test_the_whole_site_builds_strictly(built_site):
    assert "Needs Triton" not in (built_site / "lessons/basics.html").read_text("utf-8")


@pytest.mark.full
def test_the_whole_site_builds_without_torch_and_triton(tmp_path):
    code = (
        "import sys; sys.modules.update(torch=None, triton=None)\n"
        "from mkdocs.__main__ import cli; cli()"
    )
    build = run_python("-c", code, "build", "--strict", "-d", tmp_path, cwd=ROOT)
    assert build.returncode == 0, build.stderr
    notebooks = [f"notebooks/{path.stem}" for path in ROOT.glob("docs/notebooks/*.py")]
    for name in ("lessons/basics", "lessons/compiler", *notebooks):
        assert "Needs Triton" in (tmp_path / f"{name}.html").read_text("utf-8")
    assert 'class="chart' in (tmp_path / "lessons/basics.html").read_text("utf-8")
