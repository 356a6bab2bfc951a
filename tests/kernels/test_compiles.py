"""Every kernel compiles for every target, in a process without the interpreter.

`tests/kernels/test_<topic>.py` has a function `launches()` that calls the topic's
launchers on meta tensors of real sizes. A test file in `tests/ops` may have one too,
for the configurations that its operation picks. Either may name its own TARGETS.
"""

import ast
import importlib

import pytest

from snippets.compiling.compiler import (
    TARGETS,
    USUAL_TARGETS,
    CompileError,
    compile_launches,
)
from snippets.kernels.block_pointers.old_form import HAS_BLOCK_POINTERS
from snippets.paths import PACKAGE
from tests.support import ROOT

KERNELS = PACKAGE / "kernels"
OPS_TESTS = sorted(
    path.stem
    for path in (ROOT / "tests/ops").glob("test_*.py")
    if "\ndef launches(" in path.read_text("utf-8")
)


def jit_functions(folder):
    """Each Triton function below `folder`, as (file stem, name)."""
    return {
        (path.stem, node.name)
        for path in folder.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.FunctionDef)
        and any("jit" in ast.unparse(decorator) for decorator in node.decorator_list)
    }


TOPICS = sorted(f.name for f in KERNELS.iterdir() if f.is_dir() and jit_functions(f))


def never_compiled(folder, compiled):
    """A helper counts as compiled when the compiler's first listing holds it."""
    launched = {(one.module.rpartition(".")[2], one.name) for one in compiled}
    listings = "".join(one.listings["source"] for one in compiled)
    return sorted(
        (stem, name)
        for stem, name in jit_functions(folder)
        if (stem, name) not in launched and f"{stem}.{name}__" not in listings
    )


def targets_of(test_module):
    return getattr(importlib.import_module(test_module), "TARGETS", USUAL_TARGETS)


def compile_for(targets, test_module):
    code = f"from {test_module} import launches\nlaunches()"
    compiled = compile_launches(code, list(targets))
    assert {one.target for one in compiled} == set(targets)
    for one in compiled:
        assert one.shared_bytes <= TARGETS[one.target].shared_limit, (
            one.name,
            one.target,
            one.constants,
        )
    return compiled


@pytest.mark.full
@pytest.mark.parametrize("topic", TOPICS)
def test_every_kernel_of_the_topic_compiles(topic):
    test_module = f"tests.kernels.test_{topic}"
    compiled = compile_for(targets_of(test_module), test_module)
    missing = never_compiled(KERNELS / topic, compiled)
    if topic == "block_pointers" and not HAS_BLOCK_POINTERS:
        missing = [one for one in missing if one[0] not in ("old_form", "unchecked")]
    assert not missing, f"add these to launches() in tests/kernels/test_{topic}.py"


def shares(test_file):
    """A file with TARGETS of its own is slow enough to be one test a target."""
    targets = targets_of(f"tests.ops.{test_file}")
    if targets is USUAL_TARGETS:
        return [pytest.param(test_file, targets, id=test_file)]
    return [pytest.param(test_file, [t], id=f"{test_file}-{t}") for t in targets]


@pytest.mark.full
@pytest.mark.parametrize(
    ("test_file", "targets"), [share for file in OPS_TESTS for share in shares(file)]
)
def test_what_the_operation_picks_compiles(test_file, targets):
    compile_for(targets, f"tests.ops.{test_file}")


def test_no_kernel_lives_outside_a_topic():
    in_topics = [name for topic in TOPICS for name in jit_functions(KERNELS / topic)]
    elsewhere = set(jit_functions(KERNELS)) - set(in_topics)
    for folder in ("ops", "bench", "examples"):
        elsewhere |= set(jit_functions(PACKAGE / folder))
    assert not elsewhere


def test_a_kernel_with_no_compile_check_is_noticed(tmp_path):
    (tmp_path / "new.py").write_text("@triton.jit\ndef new_kernel(x_ptr): ...")
    assert never_compiled(tmp_path, []) == [("new", "new_kernel")]


def test_the_compiler_refuses_what_the_interpreter_accepts():
    code = """
import torch, triton, triton.language as tl
SCALE = 2
@triton.jit
def kernel(x_ptr):
    tl.store(x_ptr, SCALE)
kernel[(1,)](torch.empty(1, device="meta"))
"""
    with pytest.raises(CompileError, match="Cannot access global variable"):
        compile_launches(code)
