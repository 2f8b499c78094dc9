"""The rule that turns a document into a weighted set of word vectors."""

import math
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np
from gensim.models import KeyedVectors
from nltk.tokenize import RegexpTokenizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mrd._core.inputs import WeightedSet
from mrd.text.encoding import Bag
from mrd.text.words import UNSPACED_RUN

LONGEST_UNSPACED_WORD = 16
# Unlike NLTK's trained tokenisers, this one needs no download.
_TOKENISER = RegexpTokenizer(r"[^\W\d_]{2,}")


def frequent_words(text: str, known: Container[str], count: int) -> Bag:
    """The most frequent known words that are not stop words. Ties go to the earlier word."""
    counts = Counter(word for word in _words(text, known) if word in known)
    return dict(counts.most_common(count))


def known_share(texts: Iterable[str], known: Container[str]) -> float:
    counts = Counter(word in known for text in texts for word in _words(text, known))
    return counts[True] / counts.total() if counts else 1.0


def _words(text: str, known: Container[str]) -> Iterator[str]:
    for token in _TOKENISER.tokenize(unicodedata.normalize("NFKC", text).lower()):
        if not token.isascii() and token not in known and UNSPACED_RUN.search(token):
            yield from _longest_matches(token, known)
        elif token not in ENGLISH_STOP_WORDS:
            yield token


def _longest_matches(run: str, known: Container[str]) -> Iterator[str]:
    """Splits a script that has no spaces. A character that starts no known word stands alone."""
    start = 0
    while start < len(run):
        ends = range(min(len(run), start + LONGEST_UNSPACED_WORD), start, -1)
        end = next((end for end in ends if run[start:end] in known), start + 1)
        yield run[start:end]
        start = end


def as_sets(
    bags: Sequence[Bag], vectors: KeyedVectors, weights: str, corpus: Sequence[Bag] = ()
) -> list[WeightedSet]:
    """Each bag as a set of word vectors. For "tfidf", rarity is counted in `corpus` if given."""
    corpus = corpus or bags
    holders = Counter(word for bag in corpus for word in bag)
    sets = []
    for bag in bags:
        points = vectors[sorted(bag)] if bag else vectors.vectors[:0]
        sets.append(WeightedSet(points, masses(sorted(bag.items()), weights, holders, len(corpus))))
    return sets


def masses(
    counts: Sequence[tuple[str, int]], weights: str, holders: Counter[str], total: int
) -> np.ndarray:
    """The weights of a document's words. With "none" each is 1, and otherwise they sum to 1."""
    found = np.array([count if weights in ("counts", "tfidf") else 1.0 for _, count in counts])
    if weights == "tfidf":
        found = found * [1 + math.log((1 + total) / (1 + holders[word])) for word, _ in counts]
    return found if weights == "none" else found / found.sum()
