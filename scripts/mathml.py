"""Typeset formulas as MathML when the site is built, so that pages need no script."""

import functools
import html
import re

from latex2mathml.converter import convert

FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.S)


def typeset(page: str) -> str:
    """Replace each formula that pymdownx.arithmatex marked in the page's HTML."""
    return FORMULA.sub(lambda m: _formula(html.unescape(m[2]), m[1] == "div"), page)


@functools.cache
def _formula(latex: str, display: bool) -> str:
    if r"\begin{align" in latex:
        raise ValueError("latex2mathml garbles aligned formulas: write one a line")
    mathml = convert(latex, display="block" if display else "inline")
    mathml = mathml.replace(r"\_", "_")  # latex2mathml leaves it escaped inside \text
    if unknown := re.search(r">(\\\w+)<", mathml):
        raise ValueError(f"latex2mathml does not know {unknown[1]} in {latex.strip()}")
    return f'<div class="formula" tabindex="0">{mathml}</div>' if display else mathml
