"""A reader can start anywhere, and learn what to read first."""

import re

import pytest

from tests.support import ROOT

PATH = re.findall(r"lessons/([\w-]+\.md)", (ROOT / "mkdocs.yml").read_text("utf-8"))


@pytest.mark.parametrize("name", PATH)
def test_a_lesson_says_what_it_assumes_and_that_comes_before_it(name):
    opening = (ROOT / "docs/lessons" / name).read_text("utf-8").split("\n\n")[1]
    assert opening.startswith("Assumes ") and opening.endswith("\n{ .assumes }")
    assert set(re.findall(r"\(([\w-]+\.md)", opening)) <= set(PATH[: PATH.index(name)])


def test_the_home_page_lists_every_lesson_in_order():
    home = (ROOT / "docs/index.md").read_text("utf-8")
    assert re.findall(r"(?m)^\| \[.+?\]\(lessons/(.+?)\)", home) == PATH
