import pytest

from snippets.ops import keeping, recording


@pytest.fixture(autouse=True)
def guarded(poisoned_memory, checked_bounds):
    """Every test in this folder runs with these guards."""


@pytest.fixture(autouse=True)
def replayed(monkeypatch):
    """On a GPU, even a first call gives the result of a replay, as a loop would."""

    def record_and_replay(kept, *args, **kwargs):
        if kept.learn is not recording.record:  # autograd must see this call only once
            return kept.second(*args, **kwargs)
        kept.second(*args, **kwargs)
        assert kept.run is not kept.function, "the call could not be recorded"
        return kept.run(*args, **kwargs)

    monkeypatch.setattr(keeping.Kept, "first", record_and_replay)
