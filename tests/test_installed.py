"""The package works outside the checkout, from a wheel and from a git URL."""

import shutil
import subprocess
import sys

import pytest

from tests.support import DEVICE, ROOT, run_python

SOURCES = ["snippets", "scripts", "docs", "mkdocs.yml", "pyproject.toml"]
SOURCES += ["README.md", "LICENSE", ".gitignore"]


def check(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def from_a_wheel(source):
    check(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def from_git(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "A copy"]):
        check("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.full
@pytest.mark.parametrize("route", [from_a_wheel, from_git])
def test_the_installed_command_builds_the_site_and_runs_bench(route, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    for name in SOURCES:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, source / name)
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", target]
    check(*install, route(source), cwd=tmp_path)
    shutil.rmtree(source)

    def run(*args):
        return run_python(*args, cwd=tmp_path, PYTHONPATH=str(target))

    where = run("-c", "from snippets.paths import SITE; print(SITE)")
    assert where.stdout.strip() == str(target / "snippets/site")
    build = run(target / "bin/triton-measured", "build")
    assert build.returncode == 0, build.stderr
    basics = (tmp_path / "site/lessons/basics.html").read_text("utf-8")
    assert "add_kernel" in basics and 'data-trace="' in basics
    bench = run(target / "bin/triton-measured", "bench", "alignment", "--quick")
    assert ("wrote" if DEVICE == "cuda" else "nothing was written") in bench.stderr
