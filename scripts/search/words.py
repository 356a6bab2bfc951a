"""Turn text into the terms that are searched for.

A term is a word's stem, or neighbouring stems written as one. So `layer_norm`, "layer
norms" and "LayerNorm" all hold the same term.
"""

import functools
import re
import tomllib
from itertools import pairwise
from pathlib import Path

import snowballstemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

# The page cuts a query up by the same two patterns: into names, and each into words.
NAME = r"--[a-z]+|[a-z0-9_]+(?:\.[a-z0-9_]+)*"
WORD = r"[^._]+"
STOP_WORDS = {*STOPWORDS_EN_PLUS, *LISTS["filler"]} - {*LISTS["kept"]}

_stem = snowballstemmer.stemmer("english").stemWord
_SPELT = {_stem(word): _stem(all_[0]) for all_ in LISTS["spellings"] for word in all_}


@functools.cache
def stem(word: str) -> str:
    return _SPELT.get(_stem(word), _stem(word))


@functools.lru_cache(maxsize=2**15)
def words(text: str) -> list[str]:
    """Stop words are left out, unless they are part of a name, as in `tl.where`."""
    names = [name for name in re.findall(NAME, text.lower()) if name not in STOP_WORDS]
    return [word for name in names for word in re.findall(WORD, name)]


def singles(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def pairs(text: str) -> list[str]:
    return [first + second for first, second in pairwise(singles(text))]


def whole(text: str) -> str:
    return "".join(singles(text))
