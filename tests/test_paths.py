import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import triton

from snippets.paths import PACKAGE, is_readers


@pytest.mark.parametrize(
    "file, expected",
    [
        (torch.__file__, False),
        (triton.__file__, False),
        (os.__file__, False),
        (f"{PACKAGE}/ops/_add.py", False),
        (f"{PACKAGE}/kernels/softmax/one_row.py", True),
        (f"{Path(os.__file__).parent}/site-packages/my_kernels/add.py", True),
        ("/home/reader/triton/add.py", True),
    ],
    ids=["torch", "triton", "os", "ops", "a lesson", "installed", "a namesake"],
)
def test_whose_code_a_file_holds(file, expected):
    assert is_readers(file) == expected


def test_a_triton_built_from_source_is_not_the_readers(monkeypatch):
    folder = "/src/triton/python/triton"
    monkeypatch.setitem(sys.modules, "triton", SimpleNamespace(__path__=[folder]))
    assert not is_readers(f"{folder}/runtime/jit.py")
    assert is_readers(f"{folder}_kernels/matmul.py")
