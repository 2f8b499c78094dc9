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

RandomState = int | np.random.RandomState | None

MOST_ROWS = 4000  # Ward's method and the silhouette take quadratic time, so they see a sample.
MOST_STEPS = 100
# docs/contest.md says how these were chosen.
COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 29, 35, 42, 50, 60, 72, 85, 100)
FEWEST_IN_A_CLUSTER = 3  # on average, which bounds the number in a small corpus
RESOLUTION = 0.75  # A higher resolution makes modularity choose more clusters.


def sample(size: int, random_state: RandomState, least: int = 0) -> np.ndarray:
    """Rising positions: all of them, or MOST_ROWS at random."""
    return np.sort(check_random_state(random_state).permutation(size)[: max(MOST_ROWS, least)])


def from_ward(
    rows: np.ndarray, count: int, random_state: RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The centres and the labels of spherical k-means, started from Ward's clusters.

    The best of many random starts would rather split a large topic than keep two small ones apart.
    """
    some = rows[sample(len(rows), random_state, least=count)]
    tree = linkage(squareform(euclidean_distances(some), checks=False), "ward")
    tree[:, 2] = np.arange(len(tree))  # Without ties, a cut leaves exactly `count` clusters.
    centres = normalize(_sums(some, fcluster(tree, count, "maxclust") - 1, count))
    labels = (rows @ centres.T).argmax(1)
    for _ in range(MOST_STEPS):
        means = normalize(_sums(rows, labels, count))
        centres = np.where(means.any(1, keepdims=True), means, centres)
        before, labels = labels, (rows @ centres.T).argmax(1)
        if (labels == before).all():
            break
    used, labels = np.unique(labels, return_inverse=True)  # Copies can leave a cluster empty.
    return centres[used] * np.linalg.norm(rows[0]), labels


def most_clusters(size: int) -> int:
    return int(np.clip(size // FEWEST_IN_A_CLUSTER, COUNTS[0], COUNTS[-1]))


def choose_count(vectors: np.ndarray, graph: csr_array, cut: Callable[[int], np.ndarray]) -> int:
    """The number for which `cut` gives the best sum of three scores.

    Modularity alone splits a few large topics and merges many small ones. The silhouette often
    rises up to tiny clusters, and the point-biserial correlation stops too early among many topics.
    Each counts as a share of its own highest value.
    """
    centred = normalize(vectors - vectors.mean(0))
    smoothed = normalize(centred + normalize(graph, "l1") @ centred)
    distances = cosine_distances(centred)
    scores: dict[int, list[float]] = {}

    def best_after(counts: list[int]) -> int:
        for count in counts:
            labels = cut(count)
            scores[count] = [
                modularity(graph, labels),
                _silhouette(distances, labels),
                point_biserial(smoothed, labels),
            ]
        table = np.array([*scores.values()])
        return [*scores][(table / table.max(0).clip(min=1e-9)).sum(1).argmax()]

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


def point_biserial(rows: np.ndarray, labels: np.ndarray) -> float:
    """Over pairs of rows, how sharing a cluster goes with their product.

    It is the correlation times the products' standard deviation, which no clustering changes.
    """
    sizes, squares = np.bincount(labels), np.square(rows).sum()
    within, pairs = float(sizes @ (sizes - 1)), len(rows) * (len(rows) - 1)
    if not 0 < within < pairs:
        return 0.0
    mean_within = (np.square(_sums(rows, labels, len(sizes))).sum() - squares) / within
    mean = (np.square(rows.sum(0)).sum() - squares) / pairs
    return float((mean_within - mean) * np.sqrt(within / (pairs - within)))


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    if not 0 < labels.max() < len(labels) - 1:
        return 0.0
    return float(silhouette_score(distances, labels, metric="precomputed"))


def _sums(rows: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    ones = np.ones(len(rows), rows.dtype)
    return csr_array((ones, (labels, range(len(rows)))), (count, len(rows))) @ rows
