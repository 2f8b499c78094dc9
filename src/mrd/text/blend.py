"""Our recipe for text: k-means on each document's vector beside its place in a neighbour graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from mrd._core.inputs import WeightedSet
from mrd.clustering import spectral, voting
from mrd.distances.base import Distance
from mrd.pairs.neighbours import Neighbours
from mrd.text.encoding import Encoded
from mrd.text.terms import Terms

# docs/contest.md says how these were chosen.
GRAPH_WEIGHT = 0.3  # The graph's embedding counts this much beside the document's unit vector.
TERM_WEIGHT = 3  # TF-IDF counts this many times the vectors in the graph's squared distances.
RESOLUTION = 0.35  # A higher resolution makes modularity choose more clusters.

RandomState = int | np.random.RandomState | None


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

    def rows(self) -> np.ndarray:
        return join(self.space.vectors, self.embedding)

    def assign(self, documents: Encoded, distance: Distance | None) -> np.ndarray:
        """A new document's place in the graph is the mean of its neighbours' places."""
        say = vstack([*map(voting.shares, self.space.distances(documents))])
        if distance is not None:
            say += voting.shares_of_sets(documents.sets, distance, self.sets)
        joined = join(documents.vectors, _unit(say @ self.embedding))
        return pairwise_distances_argmin(joined, self.centres)


def fit(
    documents: Encoded,
    set_distances: np.ndarray | Neighbours | None,
    n_clusters: int | None,
    tau: int,
    n_init: int,
    random_state: RandomState,
) -> Blend:
    """The documents are distinct. `set_distances` add a second graph to the recipe's own."""
    space = Space.fitted_to(documents)
    graph = _graph(space.neighbours(min(tau, len(space.vectors) - 1)), tau)
    if isinstance(set_distances, np.ndarray):
        set_distances = spectral.symmetrised(set_distances)
    if set_distances is not None:
        graph += _graph(set_distances, tau)
    count = n_clusters or _choose_count(documents.vectors, graph, random_state)
    embedding = spectral.embed(graph, count, "diffusion").astype(np.float32)
    k_means = KMeans(count, n_init=n_init, random_state=random_state)
    labels = k_means.fit_predict(join(documents.vectors, embedding))
    return Blend(space, documents.sets, embedding, k_means.cluster_centers_, labels)


def join(vectors: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    return np.hstack([_unit(vectors), GRAPH_WEIGHT * embedding], dtype=np.float32)


def modularity(graph: csr_array, labels: np.ndarray) -> float:
    """The share of the edges within clusters, less RESOLUTION times that which chance gives."""
    edges, total = graph.tocoo(), graph.sum()
    within = edges.data[labels[edges.row] == labels[edges.col]].sum() / total
    return float(within - RESOLUTION * np.square(np.bincount(labels, graph.sum(1)) / total).sum())


def _choose_count(vectors: np.ndarray, graph: csr_array, random_state: RandomState) -> int:
    most = min(spectral.MOST_GUESSED_CLUSTERS, max(2, len(vectors) // 2))
    values, modes = spectral.spectrum(graph, min(3 * most, len(vectors)))

    def score(count: int) -> float:
        embedding = spectral.diffuse(values[: 3 * count], modes[:, : 3 * count], count)
        k_means = KMeans(count, n_init=10, random_state=random_state)
        return modularity(graph, k_means.fit_predict(join(vectors, embedding)))

    return max(range(2, most + 1), key=score)


def _graph(distances: np.ndarray | Neighbours, tau: int) -> csr_array:
    return spectral.affinity(spectral.near_edges(distances, tau), None, "average")


def _unit(vectors: np.ndarray) -> np.ndarray:
    return normalize(vectors.astype(np.float32))
