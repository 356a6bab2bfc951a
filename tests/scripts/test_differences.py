"""Where another card differs, a note says so once, and no sentence is interrupted."""

import re
from dataclasses import replace

import pytest
from markdown import markdown

from scripts import pages
from scripts.directives import Page
from snippets.bench import store

RUN = 'run("add/sizes/2^28", "Triton")'
TABLE = '{{ table("add/sizes") }}'
HOLDS = f'{{{{ claim("takes time", {RUN}.time > 0) }}}}'
FAILS = f'{{{{ claim("is at the floor", {RUN}.share > 0.9) }}}}'


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """From Markdown to HTML, with a second card whose copy is twice as fast."""
    reference = store.load(own=tmp_path_factory.mktemp("own"))[0]
    record = reference.records["add"]
    ceilings = replace(record.ceilings, copy_bytes=2 * record.ceilings.copy_bytes)
    cards = [reference, store.Card("X1", {"add": replace(record, ceilings=ceilings)})]

    def shown(text):
        expanded = pages.expand(text, Page("page.html", cards, reference))
        html = markdown(expanded.markdown, extensions=["admonition"])
        html = expanded.fill(expanded.restore(html))
        assert not expanded.problems
        return re.sub(r"<details.*?</details>", "[table]", html)

    return shown


def test_what_holds_on_every_card_gets_no_mark(shown):
    assert shown(f"It {HOLDS}.\n\n{TABLE}") == "<p>It takes time.</p>\n[table]"


def test_a_false_claim_is_quoted_by_the_nearest_figure_of_its_section(shown):
    text = f"It {HOLDS}. **So** [`add`](add.md) {FAILS}.[^1] Yes."
    html = shown(f"{TABLE}\n\n## More\n\n{text}\n\nOne.\n\n{TABLE}\n\nTwo.\n\n{TABLE}")
    assert "is at the floor.[^1] Yes.</p>" in html
    assert html.count("differs:") == 1
    assert (
        '<p>One.</p>\n[table]<p class="differs">Where the X1 differs: “So '
        "<code>add</code> <strong>is at the floor (not so there)</strong>.”</p>"
    ) in html


def test_a_share_in_a_caption_is_given_for_the_other_card_too(shown):
    html = shown(f"{TABLE}\nIt reaches {{{{ {RUN}.share }}}}. In {{{{ {RUN}.time }}}}.")
    ours, theirs = re.search(
        r"reaches <strong>(\d+)% \((\d+)% there\)</strong>\.”</p>", html
    ).groups()
    assert int(theirs) == pytest.approx(int(ours) / 2, abs=1)


@pytest.mark.parametrize("figure", ["", f"!!! note\n\n    {TABLE}\n\n"])
def test_with_no_figure_in_sight_the_note_follows_the_paragraph(shown, figure):
    html = shown(f"{figure}It {FAILS}.\nYes.\n\nNext.")
    assert re.search(r'Yes.</p>\n<p class="differs">.*</p>\n<p>Next', html)
