"""The rule that turns a document into a weighted set of word vectors."""

import math
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence

import numpy as np
from gensim.models import KeyedVectors
from nltk.tokenize import RegexpTokenizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from mrd._core.inputs import WeightedSet

WEIGHTS = ("none", "equal", "counts", "tfidf")
# Unlike NLTK's trained tokenisers, this one needs no download.
_TOKENISER = RegexpTokenizer(r"[^\W\d_]{2,}")

Bag = dict[str, int]


def frequent_words(text: str, known: Container[str], count: int) -> Bag:
    """The most frequent known words that are not stop words. Ties go to the earlier word."""
    tokens = _TOKENISER.tokenize(unicodedata.normalize("NFKC", text).lower())
    counts = Counter(word for word in tokens if word not in ENGLISH_STOP_WORDS and word in known)
    return dict(counts.most_common(count))


def as_sets(bags: Sequence[Bag], vectors: KeyedVectors, weights: str) -> list[WeightedSet]:
    """With "none" every word weighs 1. Otherwise a document's weights sum to 1."""
    holders = Counter(word for bag in bags for word in bag)
    sets = []
    for bag in bags:
        words = sorted(bag)
        masses = np.array([bag[word] if weights in ("counts", "tfidf") else 1.0 for word in words])
        if weights == "tfidf":
            masses = masses * [1 + math.log((1 + len(bags)) / (1 + holders[w])) for w in words]
        points = vectors[words] if words else vectors.vectors[:0]
        sets.append(WeightedSet(points, masses if weights == "none" else masses / masses.sum()))
    return sets


def typical_words(bags: Sequence[Bag], everywhere: Counter[str], total: int) -> list[str]:
    """Ten words that are common in these documents, and commoner than in all `total` of them."""
    holders = Counter(word for bag in bags for word in bag)

    def score(word: str) -> float:
        return holders[word] * math.log(holders[word] / len(bags) * total / everywhere[word])

    return sorted(holders, key=lambda word: (-score(word), -holders[word], word))[:10]
