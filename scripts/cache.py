"""Keep what is slow to draw, under a hash of everything that it depends on."""

import atexit
import functools
import hashlib
import importlib.metadata
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from snippets.bench.reach import files_used_by

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.write_text(text, encoding="utf-8")
        return draft.replace(path)


def _usable(folder: Path, name: str = "probe", text: str = "probe") -> Path:
    """`folder`, or if it is read-only or full a temporary one, with `text` in it."""
    try:
        _write(folder / name, text)
    except OSError as error:
        print(f"note: the cache is done without: {error}", file=sys.stderr)
        folder = Path(tempfile.mkdtemp(prefix="triton-measured-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        _write(folder / name, text)
    return folder


FOLDER = _usable(HOME / "triton-measured")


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
    global FOLDER
    name = f"{digest(key)}{suffix}"
    if not (FOLDER / name).exists():
        FOLDER = _usable(FOLDER, name, make())
    return FOLDER / name


def cached(key: Iterable[str | Path], make: Callable[[], str]) -> str:
    """`make()`, from disk if `key` has been seen before."""
    return cached_file(key, make).read_text("utf-8")
