"""The entries of docs/troubleshooting/errors.md, read from its Markdown."""

import re
from dataclasses import dataclass

from snippets.paths import SITE
from snippets.pitfalls.errors import catalog

MARKDOWN = (SITE / "docs/troubleshooting/errors.md").read_text("utf-8")
LONG, _, SHORT = MARKDOWN.partition("\n## Short entries")


@dataclass(frozen=True)
class Entry:
    heading: str
    anchor: str
    body: str

    def shown(self, directive):
        """The names that this entry passes to a directive."""
        calls = re.findall(rf"{directive}\((.*?)\)", self.body)
        return re.findall(r'"(\w+)"', " ".join(calls))

    @property
    def messages(self):
        return [catalog.messages()[name] for name in self.shown("error_message")]


ENTRIES = [
    Entry(*found)
    for found in re.findall(
        r"^### ([^\n]+) \{#([\w-]+)\}\n(.*?)(?=^##|\Z)", LONG, re.M | re.S
    )
]
