"""A pytest plugin that leaves out the slowest kinds of test, unless given `--full`."""

from collections.abc import Generator
from typing import Any

import pytest

LEFT_OUT = pytest.StashKey[int]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--full",
        action="store_true",
        help="also run the compiles for every target, the builds of the whole site "
        "and of wheels, and the real model weights",
    )


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None]:
    """Mark before `-m` and `-k` choose, and count among what they chose."""
    for item in items:
        if "built_site" in getattr(item, "fixturenames", ()):
            item.add_marker("full")
    yield
    if config.getoption("full"):
        return
    left_out = [item for item in items if item.get_closest_marker("full")]
    items[:] = [item for item in items if not item.get_closest_marker("full")]
    config.hook.pytest_deselected(items=left_out)
    config.stash[LEFT_OUT] = len(left_out)
    getattr(config, "workeroutput", {})["left_out"] = len(left_out)


def pytest_testnodedown(node: Any) -> None:
    """In parallel only the workers collect, and each collects everything."""
    if count := getattr(node, "workeroutput", {}).get("left_out"):
        node.config.stash[LEFT_OUT] = count


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if count := terminalreporter.config.stash.get(LEFT_OUT, 0):
        terminalreporter.write_line(
            f"Left out: {count} of the slow tests (compiles for every target, whole "
            "sites, wheels, real weights). Add --full to run them.",
            yellow=True,
        )
