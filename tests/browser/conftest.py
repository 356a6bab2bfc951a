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


@pytest.fixture
def page(browser):
    """A fresh tab. A script error or a console error fails the test."""
    tab = browser.new_page()
    with no_errors(tab):
        yield tab
        tab.close()


@pytest.fixture(scope="package")
def site(built_site):
    """The address of the whole built site."""
    with chromium.served(built_site) as address:
        yield address
