"""Weigh each term for each section, so that docs/assets/search.js has only to add up.

A term is a word's stem, two neighbouring stems written as one, or a whole title. So
`layer_norm`, "layer norms" and "LayerNorm" all hold the same term.
"""

import functools
import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, permutations
from pathlib import Path

import bm25s
import snowballstemmer

from scripts.search.sections import Section
from snippets.pitfalls.errors import catalog

# The page cuts a query up by the same two patterns: into names, and each into words.
NAME = r"--[a-z]+|[a-z0-9_]+(?:\.[a-z0-9_]+)*"
WORD = r"[^._]+"
STOP_WORDS = {*bm25s.stopwords.STOPWORDS_EN_PLUS} - {"no", "out", "same", "while"}

# How many times a word counts, by where it stands. In code it counts once.
TITLE, DEFINED, LINKED, ABOVE, PROSE = 16, 10, 4, 4, 2
SYNONYM = 0.8
# Places that seldom answer a question better than a lesson does, by their addresses.
LESSER = {
    r"^notebooks/": 0.6,
    r"^about/(add-a-lesson|architecture)": 0.6,
    r"^exercises/(?!index)": 0.85,
    r"#try-it$": 0.6,
}
SHORT_ERROR = 0.7

Weights = dict[str, dict[int, float]]  # for each term, its weight in each section
stem = functools.cache(snowballstemmer.stemmer("english").stemWord)


def as_script(sections: Sequence[Section]) -> str:
    """The index as JavaScript, which a page may load even from the disk."""
    weights = _weights(sections)
    synonyms = tomllib.loads(
        Path(__file__).with_name("synonyms.toml").read_text("utf-8")
    )
    weights |= _shared_among(synonyms["groups"], weights)
    texts = [text for part in sections for text, _ in _fields(part, [])]
    texts += [phrase for group in synonyms["groups"] for phrase in group]
    places = {part.address: number for number, part in enumerate(sections)}
    index = {
        "name": NAME,
        "word": WORD,
        "stopWords": sorted(STOP_WORDS),
        "stems": {word: stem(word) for text in texts for word in _words(text)},
        "sections": [[s.address, s.title, s.above[:1], s.lines] for s in sections],
        "weights": {
            term: [n for i, w in found.items() for n in (i, round(10 * w))]
            for term, found in weights.items()
        },
        "frame": catalog.FRAME,
        "fromTriton": catalog.FROM_TRITON,
        "errors": [
            [places[m.address], m.telling_parts, m.common, m.cause]
            for m in catalog.most_telling_first()
            if m.address in places
        ],
    }
    compact = json.dumps(index, ensure_ascii=False, separators=(",", ":"))
    return f"window.searchIndex = JSON.parse({json.dumps(compact)});"


@functools.lru_cache(maxsize=2**15)
def _words(text: str) -> list[str]:
    names = [name for name in re.findall(NAME, text.lower()) if name not in STOP_WORDS]
    return [word for name in names for word in re.findall(WORD, name)]


def _terms(text: str) -> list[str]:
    stems = [stem(word) for word in _words(text)]
    return stems + [first + second for first, second in pairwise(stems)]


def _whole(text: str) -> str:
    return "".join(map(stem, _words(text)))


def _fields(part: Section, linked: Iterable[str]) -> list[tuple[str, int]]:
    return [
        (part.title, TITLE),
        *((text, DEFINED) for text in part.defines),
        *((text, LINKED) for text in linked),
        *((text, ABOVE) for text in part.above),
        *((text, PROSE) for text in part.lines),
        *((text, 1) for text in part.code),
    ]


def _weights(sections: Sequence[Section]) -> Weights:
    linked = defaultdict(set)
    for part in sections:
        for address, words in part.links:
            linked[address].add(words)
    documents = []
    for part in sections:
        fields = _fields(part, sorted(linked[part.address]))
        terms = [term for text, times in fields for term in _terms(text) * times]
        documents.append(terms + [f"={_whole(part.title)}"] * TITLE)
    model = bm25s.BM25(k1=6, b=0.4)
    model.index(documents, show_progress=False, create_empty_token=False)
    data, where, starts = (
        model.scores[k].tolist() for k in ("data", "indices", "indptr")
    )
    short = {
        message.address for message in catalog.messages().values() if message.topic
    }
    shares = [
        SHORT_ERROR
        if part.address in short
        else min(
            (s for p, s in LESSER.items() if re.search(p, part.address)), default=1
        )
        for part in sections
    ]
    return {
        term: {where[i]: data[i] * shares[where[i]] for i in range(*starts[n : n + 2])}
        for term, n in sorted(model.vocab_dict.items())
        if term
    }


def _shared_among(groups: list[list[str]], weights: Weights) -> Weights:
    """Each term of a group also finds the sections that the others find."""
    shared: Weights = {}
    for group in groups:
        for asked, written in permutations(map(_whole, group), 2):
            found = shared.setdefault(asked, dict(weights.get(asked, {})))
            for section, weight in weights.get(written, {}).items():
                found[section] = max(found.get(section, 0), SYNONYM * weight)
    return shared
