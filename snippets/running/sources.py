"""Run a reader's file, be it a script, a notebook or tests, and say how it ended."""

import ast
import os
import sys
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from snippets.errors import UserError

# It gets the error that ended the file or one of its tests. If it has words of its own
# for that, they take the place of a traceback.
Explain = Callable[[BaseException], str | None]


class TestsFailedError(UserError):
    """pytest has said which, and why."""


def run(
    path: Path,
    arguments: Sequence[str],
    note: Callable[[str], None],
    explain: Explain,
    excused: Callable[[], bool] | None = None,
) -> None:
    """As `python path arguments` would, or `pytest`, or Jupyter's "Run all".

    An `assert` of a script's or a notebook's own does not fail while `excused()`.
    """
    main = ModuleType("__main__")
    vars(main).update(__file__=str(path), __excused__=excused)

    def execute(source: str | bytes, file: str) -> None:
        module = ast.parse(source, file)
        for node in ast.walk(module) if excused else ():
            if isinstance(node, ast.Assert):
                excuse = ast.Call(ast.Name("__excused__", ast.Load()), [], [])
                node.test = ast.BoolOp(ast.Or(), [node.test, excuse])
        ast.fix_missing_locations(module)
        sys.modules["__main__"] = main
        exec(compile(module, file, "exec", dont_inherit=True), vars(main))

    os.environ.setdefault("MPLBACKEND", "agg")  # a window would wait to be closed
    sys.argv = [str(path), *arguments]
    sys.path.insert(0, str(path.resolve().parent))
    if path.suffix.lower() == ".ipynb":
        from snippets.running import notebooks

        notebooks.run(path, execute, note)
    elif is_for_pytest(path):
        _run_tests(path, arguments, explain)
    else:
        execute(path.read_bytes(), str(path))


def is_for_pytest(path: Path) -> bool:
    """Whether the file has tests, and leaves it to someone else to call them."""
    module = ast.parse(path.read_bytes(), path)
    tests = {
        node.name
        for node in module.body
        if (isinstance(node, ast.FunctionDef) and node.name.startswith("test"))
        or (isinstance(node, ast.ClassDef) and node.name.startswith("Test"))
    }
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    has_main = any(
        isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)
        for node in module.body
    )
    named_so = path.match("test_*") or path.match("*_test.py")
    return bool(tests) and not tests & used and (named_so or not has_main)


def _run_tests(path: Path, arguments: Sequence[str], explain: Explain) -> None:
    try:
        import pytest
    except ModuleNotFoundError as error:
        raise UserError(f"{path.name} holds tests: pip install pytest") from error

    class Plugin:
        failed, interrupted = 0, False

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, Any]:
            report = yield
            if report.failed and call.excinfo:
                report.longrepr = explain(call.excinfo.value) or report.longrepr
            self.failed += report.failed
            return report

        def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
            self.interrupted = excinfo.type is KeyboardInterrupt

    # A project's own options may send the tests to other processes, out of sight.
    options = ["-q", "--tb=short", "-o", "addopts=", "-p", "no:cacheprovider"]
    plugin = Plugin()
    status = pytest.main([str(path), *options, *arguments], plugins=[plugin])
    if plugin.interrupted:
        raise KeyboardInterrupt
    if plugin.failed:
        raise TestsFailedError(f"{plugin.failed} of its tests failed")
    if status:
        raise TestsFailedError(f"pytest ended with status {int(status)}")
