"""A pytest plugin that says how many processes `-n auto` means."""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

MAX_WORKERS = 8
# The tests of large offsets take gigabytes of the card, and may run at the same time.
GPU_BYTES_A_WORKER = 12 * 2**30


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> Generator[None, int, int]:
    """One a core. Files that are named run in this process, which starts sooner."""
    workers = min((yield), MAX_WORKERS)
    if not any(Path(argument).is_dir() for argument in config.args):
        return 0

    import torch

    if torch.cuda.is_available():
        memory = torch.cuda.get_device_properties(0).total_memory
        workers = min(workers, memory // GPU_BYTES_A_WORKER)
    return workers if workers > 1 else 0


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("numprocesses"):
        # The workers, which inherit this, fill the cores without more threads.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
