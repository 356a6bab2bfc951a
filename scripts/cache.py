"""Keep what is slow to draw, under a hash of everything that it depends on."""

import functools
import hashlib
import importlib.metadata
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from snippets.bench.reach import files_used_by

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = HOME / "triton-measured"


@functools.cache
def version(distribution: str) -> str:
    """The installed version of a distribution, or "" if there is none."""
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return ""


def code_key(code: str) -> list[str | Path]:
    """What running Python `code` depends on, the files that it imports included."""
    return [code, version("triton"), version("torch"), *files_used_by(code)]


def digest(key: Iterable[str | Path]) -> str:
    """A hash of strings, and of the contents of paths."""
    hashed = hashlib.sha256()
    for part in key:
        hashed.update(part.read_bytes() if isinstance(part, Path) else part.encode())
        hashed.update(b"\0")
    return hashed.hexdigest()[:32]


def cached_file(
    key: Iterable[str | Path], make: Callable[[], str], suffix: str = ""
) -> Path:
    """A file that holds `make()`, which is called only if `key` is new."""
    path = FOLDER / f"{digest(key)}{suffix}"
    if not path.exists():
        text = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
            draft = Path(folder, "draft")
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
    return path


def cached(key: Iterable[str | Path], make: Callable[[], str]) -> str:
    """`make()`, from disk if `key` has been seen before."""
    return cached_file(key, make).read_text("utf-8")
