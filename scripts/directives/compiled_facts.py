"""Single facts from the compiler's output. `code` is as for the `listing` directive."""

import re
from collections import Counter

from scripts import cache, compiling, markup
from scripts.directives import Block, Page, directive, has_triton, needs_triton
from scripts.highlight import highlight
from snippets.compiling.compiler import TARGETS

CARDS = {
    "sm_75": "T4",
    "sm_80": "A100",
    "sm_86": "RTX 30",
    "sm_89": "RTX 40",
    "sm_90": "H100",
    "sm_100": "B200",
    "sm_120": "RTX 50",
    "gfx942": "MI300",
}


def _stamped(html: str, targets: str) -> Block:
    stamp = f"Compiled by Triton {cache.version('triton')} for {targets}, with no GPU."
    return Block(f'{html}<p class="stamp">{stamp}</p>')


@directive
def compiled_words(
    page: Page, code: str, target: str, stage: str, pattern: str
) -> Block:
    """Each distinct match of `pattern` in one stage, counted if any repeats."""
    if not has_triton():
        return needs_triton(page, "This listing")
    (kernel,) = compiling.launches(code, [target])
    found = Counter(re.findall(pattern, kernel.listings[stage], re.MULTILINE))
    if not found:
        raise LookupError(f"nothing in the {stage} for {target} matches {pattern!r}")
    counted = max(found.values()) > 1
    lines = [f"{n:5,} × {text}" if counted else text for text, n in found.items()]
    return _stamped(highlight("\n".join(lines), "text"), target)


@directive
def tiles_by_card(page: Page, code: str) -> Block:
    """The matmul kernel that `code` launches on each card, and its shared memory."""
    if not has_triton():
        return needs_triton(page, "This table")
    heads = ["card", "kernel", "tile", "shared KiB", "limit"]
    rows = []
    for one in compiling.launches(code, list(CARDS)):
        tile = " × ".join(one.constants[f"BLOCK_{side}"] for side in "MNK")
        sizes = (one.shared_bytes, TARGETS[one.target].shared_limit)
        card = f"{CARDS[one.target]} ({one.target})"
        rows.append([card, one.name, tile, *(f"{size / 1024:.0f}" for size in sizes)])
    return _stamped(markup.table(heads, map(markup.cells, rows)), "each card")
