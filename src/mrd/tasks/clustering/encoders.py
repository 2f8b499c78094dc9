"""Each choice of `vectors=` as an encoder of documents."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from mrd._core.errors import UserError
from mrd._core.inputs import WeightedSet
from mrd.datasets.vectors import SentenceModel, TermCounts, Vectors
from mrd.tasks.clustering import documents
from mrd.text.encoding import Encoded, Encoder
from mrd.text.sentence_models import MULTILINGUAL
from mrd.text.sentences import SentenceEncoder
from mrd.text.terms import Terms
from mrd.text.words import bag_of

log = logging.getLogger(__name__)

LEAST_KNOWN = 0.8  # the share of words, below which static vectors get a warning
OTHER_LANGUAGES = f"For another language, use vectors=sentence vectors.model={MULTILINGUAL}"

Source = Vectors | SentenceModel | TermCounts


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
    pairs = ((np.asarray(one.points), np.asarray(one.weights)) for one in sets)
    return np.array([np.average(x, 0, w) if len(w) else x.sum(0, float) for x, w in pairs])


class WordEncoder(Encoder):
    """Static word vectors. A document's one vector is the mean of its set."""

    def __init__(self, vectors: Vectors, weights: str, corpus: Sequence[str]) -> None:
        self.table, self.name = vectors.table, vectors.name
        self.weights, self.corpus = weights, corpus

    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        if (share := documents.known_share(texts, self.table)) < LEAST_KNOWN:
            message = "Only %.0f%% of the words are among the vectors of %s. %s"
            log.warning(message, 100 * share, self.name, OTHER_LANGUAGES)
        bags, corpus = (
            [documents.frequent_words(text, self.table, words) for text in part]
            for part in (texts, self.corpus if self.weights == "tfidf" else [])
        )
        found = documents.as_sets(bags, self.table, self.weights, corpus)
        return Encoded(means(found), found, bags)


@dataclass
class Reweighted(Encoder):
    """A sentence encoder whose sets have other weights than equal ones."""

    encoder: SentenceEncoder
    weights: str
    corpus: Sequence[str]

    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        found = self.encoder.encode(texts, words, sets)
        corpus = self.encoder.encode(self.corpus, words, sets) if self.weights == "tfidf" else found
        holders = Counter(word for bag in corpus.bags for word in bag)
        weighted = []
        for one, bag in zip(found.sets, found.bags, strict=False):
            size = np.size(one.weights)
            kept = [*bag.items()][:size] or [("", 1)] * size
            masses = documents.masses(kept, self.weights, holders, len(corpus.bags))
            weighted.append(WeightedSet(one.points, masses))
        return found._replace(sets=weighted)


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
