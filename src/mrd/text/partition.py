"""Cutting rows of equal length into a given number of clusters, and choosing that number."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from sklearn.metrics import euclidean_distances, silhouette_score
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from mrd._core.options import RandomState

MOST_ROWS = 4000  # Ward's method and the silhouette take quadratic time, so they see a sample.
MOST_STEPS = 100
# docs/benchmarks.md says how these were chosen.
COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 29, 35, 42, 50, 60, 72, 85, 100)
FEWEST_IN_A_CLUSTER = 3  # on average, which bounds the number in a small corpus
SIZE_POWER = 0.4  # Ward's own is 1.
RESOLUTION = 0.6  # A higher resolution makes modularity choose more clusters.


def sample(size: int, random_state: RandomState, least: int = 0) -> np.ndarray:
    """Rising positions: all of them, or MOST_ROWS at random."""
    return np.sort(check_random_state(random_state).permutation(size)[: max(MOST_ROWS, least)])


def from_ward(
    rows: np.ndarray, count: int, random_state: RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The centres and the labels of spherical k-means, started from a merger of finer clusters.

    K-means and Ward's method would both rather split a large topic than keep two small ones apart.
    So Ward's only finds about twice as many, and size counts for less when those are merged.
    """
    some = rows[sample(len(rows), random_state, least=count)]
    tree = linkage(squareform(euclidean_distances(some), checks=False), "ward")
    tree[:, 2] = np.arange(len(tree))  # Without ties, a cut leaves exactly that many clusters.
    labels = fcluster(tree, max(count, min(2 * count + 2, len(some) // 2)), "maxclust") - 1
    labels = _settled(some, normalize(_sums(some, labels)))[1]
    centres, labels = _settled(rows, _merged(_sums(some, labels), np.bincount(labels), count))
    return centres * np.linalg.norm(rows[0]), labels


def _merged(sums: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
    """The directions of that many clusters."""
    while len(sums) > count:
        centres = normalize(sums)
        costs = (1 - centres @ centres.T) / np.add.outer(1 / sizes, 1 / sizes) ** SIZE_POWER
        np.fill_diagonal(costs, np.inf)
        kept, gone = divmod(costs.argmin(), len(costs))
        sums[kept] += sums[gone]
        sizes[kept] += sizes[gone]
        sums, sizes = np.delete(sums, gone, 0), np.delete(sizes, gone)
    return normalize(sums)


def _settled(rows: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels = (rows @ centres.T).argmax(1)
    for _ in range(MOST_STEPS):
        # Copies can leave a cluster empty.
        before = np.unique(labels, return_inverse=True)[1]
        centres = normalize(_sums(rows, before))
        if ((labels := (rows @ centres.T).argmax(1)) == before).all():
            break
    used, labels = np.unique(labels, return_inverse=True)
    return centres[used], labels


def most_clusters(size: int) -> int:
    return int(np.clip(size // FEWEST_IN_A_CLUSTER, COUNTS[0], COUNTS[-1]))


def choose_count(vectors: np.ndarray, graph: csr_array, cut: Callable[[int], np.ndarray]) -> int:
    """The number for which `cut` gives the best sum of modularity and silhouette.

    Modularity alone merges many small topics, and the silhouette often rises up to tiny clusters.
    The vectors are not centred: a large topic is the mean, and would lose all that it shares.
    """
    distances = cosine_distances(vectors)
    scores: dict[int, float] = {}

    def best_after(counts: list[int]) -> int:
        for count in counts:
            labels = cut(count)
            scores[count] = modularity(graph, labels) + _silhouette(distances, labels)
        return max(scores, key=scores.__getitem__)

    most = most_clusters(len(vectors))
    best = best_after([count for count in COUNTS if count <= most])
    # The list has gaps, so the numbers around the best one get their turn.
    around = range(max(COUNTS[0], best - 3), min(most, best + 3) + 1)
    return best_after([count for count in around if count not in scores])


def modularity(graph: csr_array, labels: np.ndarray) -> float:
    """The share of the edges within clusters, less RESOLUTION times that which chance gives."""
    edges, total = graph.tocoo(), graph.sum()
    within = edges.data[labels[edges.row] == labels[edges.col]].sum() / total
    return float(within - RESOLUTION * np.square(np.bincount(labels, graph.sum(1)) / total).sum())


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    if not 0 < labels.max() < len(labels) - 1:
        return 0.0
    return float(silhouette_score(distances, labels, metric="precomputed"))


def _sums(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return csr_array((np.ones(len(rows), rows.dtype), (labels, range(len(rows))))) @ rows
