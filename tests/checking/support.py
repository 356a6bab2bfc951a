"""Check an edited subject in this process, with no compiler."""

import re
from pathlib import Path

from snippets.checking.plan import check_here

SUBJECTS = Path(__file__).parent / "subjects"


def edited(name, edits, folder):
    source = (SUBJECTS / f"{name}.py").read_text("utf-8")
    for old, new in edits.items():
        assert old in source, f"{name}.py has no {old!r} to replace"
        source = source.replace(old, new)
    (folder / f"{name}.py").write_text(source, "utf-8")
    return folder / f"{name}.py"


def checked(name, edits, folder, sizes=(32, 5)):
    path = edited(name, edits, folder)
    return check_here(path, sizes, targets=(), show=lambda row: None)


def assert_says(printed, message):
    """`...` in `message` stands for any text."""
    pattern = ".*".join(map(re.escape, message.split("...")))
    assert re.search(pattern, " ".join(str(printed).split())), str(printed)
