"""Hash the code that can move a suite's numbers. Needs no torch and no GPU.

The hash covers every file that the suite or the method of timing can reach, but for
those listed here. Comments, docstrings, layout, the words of errors and
`if __name__ == "__main__"` blocks are left out.
"""

import ast
import functools
import hashlib
import re
from pathlib import Path

from snippets.bench.reach import code_of, files_used_by
from snippets.paths import PACKAGE

METHOD = "snippets.bench.runner"
# These store and show what was measured, or serve where there is no GPU.
NOT_MEASURED = (
    "bench/figures.py",
    "bench/fingerprint.py",
    "bench/records.py",
    "bench/tables.py",
    "bench/units.py",
    "compiling/",
    "drawing/",
    "errors.py",
    "inspection/",
    "paths.py",
    "running/",
    "simulator/",
    "triton_hooks/interpreter.py",
    "triton_hooks/twofold.py",
)


def suite_names(package: Path = PACKAGE) -> list[str]:
    """Every suite there is."""
    return sorted(path.stem for path in (package / "bench/suites").glob("[!_]*.py"))


def suite_files(suite: str, package: Path = PACKAGE) -> list[Path]:
    """The files whose code a record of `suite` stands for."""

    def is_measured(path: Path) -> bool:
        return not path.relative_to(package).as_posix().startswith(NOT_MEASURED)

    source = f"import {METHOD}, snippets.bench.suites.{suite}"
    return files_used_by(source, package, is_measured)


def suite_hash(suite: str, package: Path = PACKAGE) -> str:
    """The hash that a record of `suite` carries if it was measured on this code."""
    digest = hashlib.sha256()
    for path in suite_files(suite, package):
        essence = _essence(path.name, path.read_text("utf-8-sig"))
        digest.update(f"{path.relative_to(package).as_posix()}\0{essence}\0".encode())
    return digest.hexdigest()[:16]


@functools.cache
def _essence(name: str, source: str) -> str:
    if name.endswith(".cu"):
        comment_or_string = r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/'
        code = re.sub(comment_or_string, lambda m: m[1] or " ", source, flags=re.DOTALL)
        return " ".join(code.split())
    body = ast.parse(source).body
    if name == "__init__.py":  # a new export changes nothing that was there
        exports = ("from snippets", "__all__ =")
        body = [node for node in body if not ast.unparse(node).startswith(exports)]
    return _canonical(body)


def _canonical(node: object) -> str:
    """Like `ast.dump`, without what differs between versions of Python."""
    if isinstance(node, list):
        return f"[{','.join(map(_canonical, code_of(node)))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.Raise):
        return "raise"
    if isinstance(node, ast.JoinedStr):
        return "f" + _canonical([v for v in node.values if _canonical(v) != "''"])
    if not isinstance(node, ast.AST):
        return ascii(node)
    parts = [
        f"{name}={_canonical(value)}"
        for name, value in sorted(ast.iter_fields(node))
        if value not in (None, [])
    ]
    return f"{type(node).__name__}({','.join(parts)})"
