"""Each choice of `vectors=` as an encoder, which turns documents into weighted sets."""

import logging
import math
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from nltk.tokenize import RegexpTokenizer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize

from mrd._core.errors import UserError
from mrd._core.inputs import WeightedSet
from mrd.datasets.vectors import SentenceModel, TermCounts, Vectors
from mrd.distances.base import Distance
from mrd.text import encoding
from mrd.text.encoding import Bag, Encoded, Encoder
from mrd.text.sentence_models import MULTILINGUAL
from mrd.text.sentences import SentenceEncoder
from mrd.text.words import UNSPACED_RUN, Terms, bag_of

log = logging.getLogger(__name__)

LEAST_KNOWN = 0.8  # the share of words, below which static vectors get a warning
OTHER_LANGUAGES = f"For another language, use vectors=sentence vectors.model={MULTILINGUAL}"

Source = Vectors | SentenceModel | TermCounts
LONGEST_UNSPACED_WORD = 16
# Unlike NLTK's trained tokenisers, this one needs no download.
_TOKENISER = RegexpTokenizer(r"[^\W\d_]{2,}")
ON_VECTORS = ("kmeans", "spectral", "umap")  # the methods that need no sets

Keys = dict[int, str]  # by position, for the items that have something to cluster


class EncodedOnce(Encoder):
    """Looks up the texts of a corpus, which it encodes when first asked, and any others in turn."""

    def __init__(self, encoder: Encoder, corpus: Sequence[str]) -> None:
        self.name, self._encoder, self._waiting = encoder.name, encoder, [*corpus]
        self._known: dict[str, Encoded] = {}

    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        for part in (self._waiting, texts):
            if new := [text for text in dict.fromkeys(part) if text not in self._known]:
                encoded = self._encoder.encode(new, words, sets)
                self._known |= {text: encoded.take([k]) for k, text in enumerate(new)}
        vectors, points, bags = zip(*map(self._known.__getitem__, texts), strict=True)
        return Encoded(np.vstack(vectors), [*chain(*points)], [*chain(*bags)])


def for_source(
    source: Source, weights: str, corpus: Sequence[str], device: str, cache: Path | None
) -> Encoder:
    """The encoder for a choice of `vectors=`. A word's rarity is counted in `corpus`."""
    if isinstance(source, TermCounts):
        return TermEncoder(source.dimensions, corpus)
    if isinstance(source, SentenceModel):
        encoder = SentenceEncoder(source.name, device, cache, None, source.prompt, source.revision)
        return encoder if weights == "equal" else Reweighted(encoder, weights, corpus)
    return WordEncoder(source, weights, corpus)


def materials(source: Source | None) -> list[str]:
    if isinstance(source, SentenceModel):
        return [f"encoder: {source.source.name if source.source else source.name}"]
    return [f"word vectors: {source.name}"] if isinstance(source, Vectors) and source.source else []


def lack(source: Source | None) -> str:
    """What an item that gets no cluster has."""
    if isinstance(source, Vectors):
        return f"no word that {source.name} has in lower case"
    if isinstance(source, TermCounts):
        return "no word that another document has"
    return "no points" if source is None else "no text"


def means(sets: Sequence[WeightedSet]) -> np.ndarray:
    """Each set's weighted mean, or 0 if it is empty."""
    pairs = ((np.asarray(member.points), np.asarray(member.weights)) for member in sets)
    return np.array([np.average(x, 0, w) if len(w) else x.sum(0, float) for x, w in pairs])


class WordEncoder(Encoder):
    """Static word vectors. A document's one vector is the mean of its set."""

    def __init__(self, vectors: Vectors, weights: str, corpus: Sequence[str]) -> None:
        self.table, self.name = vectors.table, vectors.name
        self.weights, self.corpus = weights, corpus

    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        if (share := known_share(texts, self.table)) < LEAST_KNOWN:
            message = "Only %.0f%% of the words are among the vectors of %s. %s"
            log.warning(message, 100 * share, self.name, OTHER_LANGUAGES)
        bags, corpus = (
            [frequent_words(text, self.table, words) for text in part]
            for part in (texts, self.corpus if self.weights == "tfidf" else [])
        )
        weighted = as_sets(bags, self.table, self.weights, corpus)
        return Encoded(means(weighted), weighted, bags)


@dataclass
class Reweighted(Encoder):
    """A sentence encoder whose sets have other weights than equal ones."""

    encoder: SentenceEncoder
    weights: str
    corpus: Sequence[str]

    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        encoded = self.encoder.encode(texts, words, sets)
        corpus = (
            self.encoder.encode(self.corpus, words, sets) if self.weights == "tfidf" else encoded
        )
        holders = Counter(word for bag in corpus.bags for word in bag)
        weighted = []
        for member, bag in zip(encoded.sets, encoded.bags, strict=False):
            size = np.size(member.weights)
            kept = [*bag.items()][:size] or [("", 1)] * size
            masses = word_weights(kept, self.weights, holders, len(corpus.bags))
            weighted.append(WeightedSet(member.points, masses))
        return encoded._replace(sets=weighted)


class TermEncoder(Encoder):
    """TF-IDF, or with `dimensions` its leading singular directions: latent semantic analysis."""

    name = "TF-IDF"

    def __init__(self, dimensions: int | None, corpus: Sequence[str]) -> None:
        bags = [*map(bag_of, corpus)]
        self.terms, self.svd = Terms.fitted_to(bags), None
        if len(self.terms.words) < 2:
            raise UserError("TF-IDF needs words that documents share, and these have hardly any.")
        if dimensions:
            svd = TruncatedSVD(min(dimensions, len(self.terms.words)), random_state=0)
            self.svd = svd.fit(self.terms.weigh(bags))

    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        if sets:
            raise UserError(
                "TF-IDF gives a document one vector, and no set. Use distance=none, with "
                "task.method=spectral or kmeans."
            )
        bags = [*map(bag_of, texts)]
        vectors: Any = self.terms.weigh(bags)
        return Encoded(normalize(self.svd.transform(vectors)) if self.svd else vectors, [], bags)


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
        sets.append(
            WeightedSet(points, word_weights(sorted(bag.items()), weights, holders, len(corpus)))
        )
    return sets


def word_weights(
    counts: Sequence[tuple[str, int]], weights: str, holders: Counter[str], total: int
) -> np.ndarray:
    """The weights of a document's words. With "none" each is 1, and otherwise they sum to 1."""
    weighed = np.array([count if weights in ("counts", "tfidf") else 1.0 for _, count in counts])
    if weights == "tfidf":
        weighed = weighed * [1 + math.log((1 + total) / (1 + holders[word])) for word, _ in counts]
    return weighed if weights == "none" else weighed / weighed.sum()


def weights_for(weights: str, distance: Distance | None) -> str:
    """A user's own distance need not take weights."""
    is_plain = distance and not distance._takes_weights
    return "none" if is_plain and weights == "equal" else weights


def of_texts(
    texts: Sequence[str], encoder: Encoder, words: int, method: str
) -> tuple[Encoded, Keys]:
    encoded = encoder.encode(texts, words, sets=method not in ON_VECTORS)
    if isinstance(encoder, WordEncoder):
        return encoded, _keys(encoded.sets)
    # A network's rounding depends on the batch, so only the texts show the copies.
    return encoded, {index: encoding.text_key(texts[index]) for index in encoded.readable()}


def of_points(sets: Sequence[np.ndarray], weights: str) -> tuple[Encoded, Keys]:
    width = next((points.shape[1] for points in sets if len(points)), 1)  # an empty set has any
    sets = [points if len(points) else np.empty((0, width)) for points in sets]
    even = [WeightedSet(x, np.ones(len(x)) / (1 if weights == "none" else len(x))) for x in sets]
    return Encoded(means(even), even, []), _keys(even)


def _keys(sets: Sequence[WeightedSet]) -> Keys:
    return {k: encoding.set_key(member) for k, member in enumerate(sets) if np.size(member.points)}
