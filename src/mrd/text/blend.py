"""Our recipe for text: k-means on each document's vector beside its place in a neighbour graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from mrd._core.inputs import WeightedSet
from mrd._core.options import RandomState
from mrd.clustering import spectral, voting
from mrd.distances.base import Distance
from mrd.pairs.neighbours import Neighbours
from mrd.text import partition
from mrd.text.encoding import Encoded
from mrd.text.words import Terms

# docs/benchmarks.md says how these were chosen.
GRAPH_WEIGHT = 0.3  # The graph's embedding counts this much beside the document's unit vector.
# Some encoders' vectors are all much alike. If their deviation is below this, the graph's weight
# shrinks with it, or the graph would decide alone.
USUAL_SPREAD = 0.8
TERM_WEIGHT = 3  # TF-IDF counts this many times the vectors in the graph's squared distances.


class Space(NamedTuple):
    """The fitted documents, in which neighbours are looked for."""

    vectors: np.ndarray  # Each has length 1.
    terms: Terms
    tfidf: csr_array

    @classmethod
    def fitted_to(cls, documents: Encoded) -> "Space":
        terms = Terms.fitted_to(documents.bags)
        return cls(_unit(documents.vectors), terms, terms.weigh(documents.bags))

    def distances(self, documents: Encoded | None = None) -> Iterator[np.ndarray]:
        """Blocks of rows: from these documents, or from the fitted ones, to the fitted ones."""
        mean = self.vectors.mean(0)
        directions = fitted = _unit(self.vectors - mean)
        tfidf = self.tfidf
        if documents is not None:
            directions = _unit(_unit(documents.vectors) - mean)
            tfidf = self.terms.weigh(documents.bags)
        columns, step = self.tfidf.T.tocsr(), voting.PAIRS_AT_ONCE // len(fitted)
        for rows in gen_batches(len(directions), max(1, step)):
            cosines = (TERM_WEIGHT * tfidf[rows] @ columns).toarray()
            cosines += directions[rows] @ fitted.T
            yield np.sqrt((1 + TERM_WEIGHT - cosines).clip(min=0))

    def neighbours(self, count: int) -> Neighbours:
        indices, lengths, total, size = [], [], 0.0, 0
        for block in self.distances():
            total += float(block.sum(dtype=float))
            np.fill_diagonal(block[:, size:], np.inf)
            size += len(block)
            near = np.argpartition(block, count - 1)[:, :count]
            near = np.take_along_axis(near, np.take_along_axis(block, near, 1).argsort(1), 1)
            indices.append(near)
            lengths.append(np.take_along_axis(block, near, 1))
        return Neighbours(np.vstack(indices), np.vstack(lengths).astype(float), total / size**2)


class Blend(NamedTuple):
    """All that is needed to place a new document."""

    space: Space
    sets: list[WeightedSet]  # These are kept only if a distance had a part in the graph.
    embedding: np.ndarray  # Each document's place in the graph's diffusion embedding.
    centres: np.ndarray
    labels: np.ndarray
    graph_weight: float

    def rows(self) -> np.ndarray:
        return join(self.space.vectors, self.graph_weight * self.embedding)

    def assign(self, documents: Encoded, distance: Distance | None) -> np.ndarray:
        """A new document's place in the graph is the mean of its neighbours' places."""
        say = vstack([*map(voting.shares, self.space.distances(documents))])
        if distance is not None:
            say += voting.shares_of_sets(documents.sets, distance, self.sets)
        joined = join(documents.vectors, self.graph_weight * _unit(say @ self.embedding))
        return pairwise_distances_argmin(joined, self.centres)


def fit(
    documents: Encoded,
    set_distances: np.ndarray | Neighbours | None,
    n_clusters: int | None,
    tau: int,
    random_state: RandomState,
) -> Blend:
    """The documents are distinct. `set_distances` add a second graph to the recipe's own."""
    space = Space.fitted_to(documents)
    graph = _graph_of(space, tau)
    if isinstance(set_distances, np.ndarray):
        set_distances = spectral.symmetrised(set_distances)
    if set_distances is not None:
        graph += _graph(set_distances, tau)
    weight = GRAPH_WEIGHT * min(1.0, float(np.sqrt(space.vectors.var(0).sum())) / USUAL_SPREAD)
    count = n_clusters or _choose_count(documents, graph, tau, weight, random_state)
    embedding = spectral.embed(graph, count, "diffusion").astype(np.float32)
    rows = join(space.vectors, weight * embedding)
    centres, labels = partition.from_ward(rows, count, random_state)
    return Blend(space, documents.sets, embedding, centres, labels, weight)


def join(vectors: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.hstack([_unit(vectors), places], dtype=np.float32)


def _choose_count(
    documents: Encoded, graph: csr_array, tau: int, weight: float, random_state: RandomState
) -> int:
    if len(some := partition.sample(graph.shape[0], random_state)) < graph.shape[0]:
        documents = documents.take(some.tolist())
        graph = _graph_of(Space.fitted_to(documents), tau)
    vectors = _unit(documents.vectors)
    values, modes = spectral.spectrum(graph, min(3 * partition.most_clusters(len(some)), len(some)))

    def cut(count: int) -> np.ndarray:
        embedding = spectral.diffuse(values[: 3 * count], modes[:, : 3 * count], count)
        return partition.from_ward(join(vectors, weight * embedding), count, random_state)[1]

    return partition.choose_count(vectors, graph, cut)


def _graph_of(space: Space, tau: int) -> csr_array:
    return _graph(space.neighbours(min(tau, len(space.vectors) - 1)), tau)


def _graph(distances: np.ndarray | Neighbours, tau: int) -> csr_array:
    return spectral.affinity(spectral.near_edges(distances, tau), None, "average")


def _unit(vectors: np.ndarray) -> np.ndarray:
    return normalize(vectors.astype(np.float32))
