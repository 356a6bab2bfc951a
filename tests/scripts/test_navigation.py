"""A reader can start anywhere, and learn what to read first."""

import itertools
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


@pytest.mark.parametrize(("name", "following"), list(itertools.pairwise(PATH)))
def test_a_lesson_ends_by_leading_to_the_next(name, following):
    text = (ROOT / "docs/lessons" / name).read_text("utf-8")
    last = [line for line in text.splitlines() if line and line[:2] != "[^"][-1]
    assert f"]({following}" in last


@pytest.mark.parametrize("name", PATH)
def test_the_next_lesson_and_the_last_are_the_neighbours(name):
    text = (ROOT / "docs/lessons" / name).read_text("utf-8")
    for way, linked in re.findall(r"(next|last) lesson\]\(([\w-]+\.md)", text):
        assert PATH.index(linked) - PATH.index(name) == (1 if way == "next" else -1)
