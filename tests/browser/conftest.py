"""A real browser. Without Chromium these tests are skipped, except in CI."""

import os

import pytest

from scripts import chromium
from tests.browser.watching import no_errors


@pytest.fixture(scope="package")
def browser():
    if not chromium.executable():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
    with chromium.launched() as launched:
        yield launched


@pytest.fixture(scope="package")
def window(browser):
    """One window for the tabs, since a new one is slow. Each visit is a first one."""
    window = browser.new_context()
    window.add_init_script(
        "if (location.host || location.protocol === 'file:') {"
        "  localStorage.clear(); sessionStorage.clear();"
        "}"
    )
    window.new_page()  # or it would close with its last tab
    return window


@pytest.fixture
def page(window):
    """A fresh tab. A script error or a console error fails the test."""
    tab = window.new_page()
    with no_errors(tab):
        yield tab
        tab.close()


@pytest.fixture(scope="package")
def site(built_site):
    """The address of the whole built site."""
    with chromium.served(built_site) as address:
        yield address
