import contextlib

import pytest

from tests.both_ways import against_the_simulator
from tests.support import DEVICE


@pytest.fixture(autouse=True)
def guarded(poisoned_memory, checked_bounds):
    """Every test in this folder runs with these guards."""
    with against_the_simulator() if DEVICE == "cuda" else contextlib.nullcontext():
        yield
