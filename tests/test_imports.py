"""No modules or folders of the package import each other in a ring, lazily or not."""

import ast
import graphlib

import pytest

from snippets.paths import PACKAGE


def imports_of(package):
    """For each module under `package`, the others that it names in an import."""
    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for path in package.rglob("*.py")
    }
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}

    def named(path):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    whole = f"{node.module}.{alias.name}"
                    yield whole if whole in paths else node.module

    return {
        name: {*named(path)} & paths.keys() - {name} for name, path in paths.items()
    }


def by_folder(imports):
    folder = lambda module: ".".join(module.split(".")[:2])
    folders = {}
    for module, others in imports.items():
        own = folder(module)
        folders.setdefault(own, set()).update({*map(folder, others)} - {own})
    return folders


@pytest.mark.parametrize("grouped", [dict, by_folder])
def test_there_is_no_ring(grouped):
    graphlib.TopologicalSorter(grouped(imports_of(PACKAGE))).prepare()


def test_a_lazy_ring_is_seen(tmp_path):
    (package := tmp_path / "p").mkdir()
    (package / "a.py").write_text("from p import b")
    (package / "b.py").write_text("def f():\n    from p.a import b")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(imports_of(package)).prepare()


def test_the_simulator_starts_no_process_and_reads_no_clock():
    for path in (PACKAGE / "simulator").glob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        imports = (
            n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)
        )
        words = {word for node in imports for word in ast.unparse(node).split()}
        assert not words & {
            "subprocess",
            "multiprocessing",
            "signal",
            "threading",
            "time",
        }
