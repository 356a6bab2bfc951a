import sys

import pytest


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    """Loading a file sets these, as running it would."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "argv", [*sys.argv])
