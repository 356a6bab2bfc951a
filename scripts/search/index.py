"""Weigh each term for each section, so that the page has only to add weights up."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, permutations

import bm25s

from scripts.search import words
from scripts.search.sections import Section
from snippets.pitfalls.errors import catalog

# How many times a word counts, by where it stands.
TITLE, DEFINED, LINKED, ABOVE, PROSE, CODE = 16, 10, 4, 4, 2, 1
SYNONYM = 0.8
# Places that are less often the answer than their words suggest, by their addresses.
LESSER = {
    r"^notebooks/": 0.6,
    r"^about/(add-a-lesson|architecture)": 0.6,
    r"^exercises/(?!index)": 0.85,
    r"#try-it$": 0.6,
    r"#where-it-breaks$": 0.85,
}
SHORT_ERROR = 0.6

Fields = list[tuple[str, int]]  # each text of a section, and how many times it counts
Weights = dict[str, dict[int, float]]  # for each term, its weight in each section


def as_script(sections: Sequence[Section]) -> str:
    """The index as JavaScript, which a page may load even from the disk."""
    fields = _fields(sections)
    weights = _weights(sections, fields)
    weights |= _of_synonyms(weights)
    texts = [text for text, _ in chain(*fields)]
    texts += chain(*words.LISTS["spellings"], *words.LISTS["synonyms"])
    places = {part.address: number for number, part in enumerate(sections)}
    index = {
        "name": words.NAME,
        "word": words.WORD,
        "stopWords": sorted(words.STOP_WORDS),
        "stems": {word: words.stem(word) for word in words.words(" ".join(texts))},
        "sections": [[s.address, s.title, s.above[:1], s.lines] for s in sections],
        "weights": {
            term: [n for place, w in found.items() for n in (place, round(10 * w))]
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
    return f"window.searchIndex = {json.dumps(index, separators=(',', ':'))};"


def _fields(sections: Sequence[Section]) -> list[Fields]:
    """A section also has the words of the links to it, and a page its headings."""
    linked = defaultdict(set)
    for part in sections:
        linked[part.address.partition("#")[0]].add(
            part.title if part.level == 2 else ""
        )
        for address, text in part.links:
            linked[address].add(text)
    return [
        [
            (part.title, TITLE),
            *((text, DEFINED) for text in part.defines),
            *((text, LINKED) for text in sorted(linked[part.address])),
            *((text, ABOVE) for text in part.above),
            *((text, PROSE) for text in part.lines),
            *((text, CODE) for text in part.code),
        ]
        for part in sections
    ]


def _weights(sections: Sequence[Section], fields: list[Fields]) -> Weights:
    """BM25, with the fields weighed by repeating them. A whole title is a term too."""
    uses = Counter(p for text, n in chain(*fields) for p in words.pairs(text) * n)
    documents = []
    for part, texts in zip(sections, fields, strict=True):
        terms = [f"={words.whole(part.title)}"] * TITLE
        for text, times in texts:
            # Most pairs meet once, by chance, and would double the index's size.
            pairs = [pair for pair in words.pairs(text) if uses[pair] > PROSE]
            terms += (words.singles(text) + pairs) * times
        documents.append(terms)
    model = bm25s.BM25(k1=10, b=0.3)
    model.index(documents, show_progress=False, create_empty_token=False)
    scores, places, starts = (
        model.scores[name].tolist() for name in ("data", "indices", "indptr")
    )
    shares = _shares(sections)
    return {
        term: {
            places[i]: scores[i] * shares[places[i]] for i in range(*starts[n : n + 2])
        }
        for term, n in sorted(model.vocab_dict.items())
    }


def _shares(sections: Sequence[Section]) -> list[float]:
    short = {m.address for m in catalog.messages().values() if m.topic}
    return [
        SHORT_ERROR
        if part.address in short
        else next((n for at, n in LESSER.items() if re.search(at, part.address)), 1)
        for part in sections
    ]


def _of_synonyms(weights: Weights) -> Weights:
    """Each term of a group also finds the sections that the others find."""
    shared: Weights = {}
    for group in words.LISTS["synonyms"]:
        for asked, written in permutations(map(words.whole, group), 2):
            found = shared.setdefault(asked, dict(weights.get(asked, {})))
            for section, weight in weights.get(written, {}).items():
                found[section] = max(found.get(section, 0), SYNONYM * weight)
    return shared
