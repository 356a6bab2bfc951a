"""Call a function in a new Python, which both simulates launches and compiles them."""

import importlib.util
import os
import pickle
import pkgutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from snippets import children
from snippets.errors import UserError
from snippets.running.script import checking_environment


def call_apart(function: str, *arguments: Any) -> Any:
    """What "module:function" returns there. A `UserError` is raised again here."""
    for needed in ("torch", "triton"):
        if not importlib.util.find_spec(needed):
            raise ModuleNotFoundError(name=needed)
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "question"), Path(folder, "answer")
        question.write_bytes(pickle.dumps(arguments))
        command = [sys.executable, "-Pm", __name__, function, question, answer]
        status = children.run(command, checking_environment())
        if not answer.exists():
            raise UserError(
                f"Python ended with status {status} before the check was complete"
            )
        result = pickle.loads(answer.read_bytes())
    if isinstance(result, UserError):
        raise result
    return result


def _answer(function: str, question: Path) -> Any:
    importlib.import_module("snippets.runtime")  # before anything imports Triton
    try:
        return pkgutil.resolve_name(function)(*pickle.loads(question.read_bytes()))
    except UserError as error:
        return UserError(str(error))


if __name__ == "__main__":
    name, source, destination = sys.argv[1:]
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # nobody is there to answer a prompt
    children.interrupt_once()
    try:
        Path(destination).write_bytes(pickle.dumps(_answer(name, Path(source))))
    except KeyboardInterrupt:  # the parent has it too, and says so
        sys.exit(130)
