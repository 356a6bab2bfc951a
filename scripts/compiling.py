"""Compile a page's launches once, and keep the result until the code changes."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from scripts import cache
from snippets.compiling import compiler
from snippets.compiling.compiler import Compiled

PRELUDE = 'import torch\ntorch.set_default_device("meta")\n'


def launches(code: str, targets: Sequence[str]) -> list[Compiled]:
    """The distinct launches that `code` makes."""
    code = PRELUDE + textwrap.dedent(code)

    def compile_now() -> str:
        return json.dumps([asdict(k) for k in compiler.compile_launches(code, targets)])

    key = [*cache.code_key(code), *targets, Path(compiler.__file__)]
    found = [Compiled(**k) for k in json.loads(cache.cached(key, compile_now))]
    if not found:
        raise LookupError("the code launches no kernel")
    return found
