"""Run a notebook's cells in order, with no kernel of Jupyter's and no shell."""

import builtins
import linecache
import os
import re
import runpy
import shlex
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from snippets.errors import UserError

# It takes Python, and the name of its file.
Execute = Callable[[str, str], None]

_TIMERS = ("time", "timeit", "capture", "prun")


def run(path: Path, execute: Execute, note: Callable[[str], None]) -> None:
    """A place in the notebook reads `name.ipynb, cell 3:12`, by cells of code."""
    try:
        cells = nbformat.reads(path.read_text("utf-8-sig"), as_version=4).cells
        sources = [cell.source for cell in cells if cell.cell_type == "code"]
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise UserError(f"{path.name} is not a notebook that Jupyter reads") from error
    with tempfile.TemporaryDirectory() as folder:
        shell = _Shell(execute, Path(folder), note)
        sys.path.insert(0, folder)
        vars(builtins).update(display=print, _notebook_shell=lambda: shell)
        for number, source in enumerate(sources, 1):
            shell.run(source, f"{path}, cell {number}")


class _Shell:
    """What the lines that start with % and ! are turned into calls of."""

    def __init__(
        self, execute: Execute, folder: Path, note: Callable[[str], None]
    ) -> None:
        self.execute, self.folder, self.note = execute, folder, note
        self.file = ""

    def run(self, source: str, file: str) -> None:
        blank = source[: len(source) - len(source.lstrip())].count("\n")
        python = "\n" * blank + TransformerManager().transform_cell(source)
        # Libraries ask for get_ipython to learn whether they are in Jupyter.
        python = python.replace("get_ipython()", "_notebook_shell()")
        # Triton reads a kernel's text from here, where an entry with no date stays.
        linecache.cache[file] = len(python), None, python.splitlines(True), file
        self.file = file
        self.execute(python, file)

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name in _TIMERS:
            self.run(f"\n{cell}", self.file)
        elif name in ("writefile", "file"):  # elsewhere, so that no file is replaced
            *options, file = shlex.split(line)
            path = self.folder / Path(file).name
            with path.open("a" if options else "w", encoding="utf-8") as written:
                written.write(cell)
        else:
            self._skip(f"%%{name}")

    def run_line_magic(self, name: str, line: str) -> None:
        if name in _TIMERS:
            statement = re.sub(r"^(-[nrp] ?\d+ +|-[a-z] +)*", "", line)
            self.run(statement, f"{self.file}, %{name}")
        elif name == "env" and (setting := re.fullmatch(r"(\w+)[= ](.*)", line)):
            os.environ[setting[1]] = setting[2]
        elif name == "run":
            self.system(f"python {line}")
        else:
            self._skip(f"%{name}")

    def system(self, command: str) -> None:
        python = re.fullmatch(r"(?:\w+=\S+ +)*python3? +([\w./-]+\.py)(.*)", command)
        if not python:
            self._skip(f"!{command}")
            return
        written = self.folder / Path(python[1]).name
        script = str(written if written.exists() else Path(python[1]).absolute())
        with mock.patch.object(sys, "argv", [script, *shlex.split(python[2])]):
            runpy.run_path(script, run_name="__main__")

    def getoutput(self, command: str) -> list[str]:
        self._skip(f"!{command}")
        return []

    def _skip(self, what: str) -> None:
        self.note(f"The notebook's `{what}` was not run.")
