"""What makes a kernel file safe to copy out, and which way imports may go."""

import ast
import sys

import pytest
from triton.runtime.jit import DependenciesFinder

from snippets.paths import PACKAGE

KERNEL_FILES = sorted(PACKAGE.glob("kernels/**/[!_]*.py"))


def nodes(path, kind):
    tree = ast.parse(path.read_text("utf-8"))
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def imports(path):
    plain = [name.name for node in nodes(path, ast.Import) for name in node.names]
    return plain + [node.module for node in nodes(path, ast.ImportFrom)]


@pytest.mark.parametrize(
    "path", KERNEL_FILES, ids=lambda p: f"{p.parent.name}/{p.name}"
)
def test_a_kernel_file_imports_only_torch_triton_and_kernels(path):
    allowed = {"torch", "triton", *sys.stdlib_module_names}
    if path.parent.name == "cuda_vs_triton":
        allowed.add("cuda")  # NVIDIA's bindings, which torch brings
    for name in imports(path):
        assert name.split(".")[0] in allowed or name.startswith("snippets.kernels")


def test_the_package_does_not_import_the_build_steps():
    for path in PACKAGE.rglob("*.py"):
        assert not [name for name in imports(path) if name.startswith("scripts")], path


def test_kernels_carry_only_tritons_annotations_and_the_rest_is_typed():
    for path in [*KERNEL_FILES, *PACKAGE.glob("exercises/**/*.py")]:
        for function in nodes(path, ast.FunctionDef):
            where = f"{path.name}: {function.name}"
            parameters = [p for p in function.args.args if p.arg != "self"]
            kinds = [p.annotation and ast.unparse(p.annotation) for p in parameters]
            if any("jit" in ast.unparse(d) for d in function.decorator_list):
                assert all(not k or k.startswith(("tl.", "gl.")) for k in kinds), where
            else:
                assert all(kinds) and function.returns, where


def test_no_variable_of_a_kernel_is_taken_for_a_global():
    """Or the kernel fails on a GPU, once pasted beside a tensor of that name."""
    mistaken = set()
    for path in [*KERNEL_FILES, *PACKAGE.glob("exercises/**/*.py")]:
        for function in nodes(path, ast.FunctionDef):
            if any("jit" in ast.unparse(d) for d in function.decorator_list):
                names = [n for n in ast.walk(function) if isinstance(n, ast.Name)]
                own = {n.id: 0 for n in names if isinstance(n.ctx, ast.Store)}
                finder = DependenciesFinder(function.name, own, {}, "")
                finder.visit(function)
                mistaken |= {(path.name, name) for name, _ in finder.used_global_vals}
    assert not mistaken
