"""What a browser downloads to run a kernel: the fetched packages, and our own code."""

import hashlib
import json
import shutil
from pathlib import Path

from scripts.in_page import archives, packages
from snippets.paths import PACKAGE

FOLDER = "assets/runtime"  # in the built site
# A run depends on these, and on whatever its script imports.
MACHINERY = ("browser", "simulator", "triton_hooks")
OTHERS = ("drawing", "exercises", "inspection", "kernels")
SINGLE_FILES = (
    "compiling/__init__.py compiling/cards.py running/__init__.py running/timing.py "
    "pitfalls/__init__.py pitfalls/errors/*.*"
)
DOWNLOADS = (
    "pyodide.asm.wasm.bin python_stdlib.zip pyodide-lock.json libraries.zip "
    "snippets.zip"
)


def sources(*folders: str) -> list[Path]:
    """The package's top files, and those in `folders`."""
    found = [*PACKAGE.glob("*.py")]
    for name in folders:
        found += (PACKAGE / name).rglob("*")
    return sorted(x for x in found if x.suffix in (".py", ".css", ".js", ".toml"))


def own_code() -> bytes:
    paths = sources(*MACHINERY, *OTHERS)
    paths += [path for name in SINGLE_FILES.split() for path in PACKAGE.glob(name)]
    return archives.zipped(
        {x.relative_to(PACKAGE.parent).as_posix(): x.read_bytes() for x in paths}
    )


def install(folder: Path) -> None:
    """Write it all, with the list from which a worker knows the sizes and versions."""
    shutil.copytree(packages.fetched(), folder, dirs_exist_ok=True)
    (folder / "snippets.zip").write_bytes(own_code())
    contents = {name: (folder / name).read_bytes() for name in DOWNLOADS.split()}
    listed = [
        {"name": name, "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for name, data in contents.items()
    ]
    (folder / "downloads.json").write_text(json.dumps(listed), encoding="utf-8")
