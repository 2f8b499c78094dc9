"""Table 1's ways to cluster distinct items."""

import logging
import time
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.cluster import KMeans
from sklearn.metrics import euclidean_distances

from mrd.clustering import ddsc, spectral
from mrd.clustering.d2 import D2
from mrd.clustering.lot import lot_embedding
from mrd.pairs import distance_cache
from mrd.pairs.matrix import require_memory_for_graph
from mrd.pairs.neighbours import Neighbours
from mrd.tasks.text import umap_recipe
from mrd.text.encoding import Encoded
from mrd.training.job import Job

if TYPE_CHECKING:
    from mrd.tasks.text.task import TextClustering

log = logging.getLogger(__name__)

ON_A_GRAPH = ("ddsc", "lot", "spectral")
RESTARTS = 30  # of k-means, where task.restarts leaves that to the method
SUGGESTION = "The graph suggests %d clusters. Set task.n_clusters for another number."


class Grouping(NamedTuple):
    labels: np.ndarray
    embedding: np.ndarray
    metrics: dict[str, float]
    distances: np.ndarray | Neighbours | None = None  # for the methods on a graph


def cluster(task: "TextClustering", encoded: Encoded, n_clusters: int | None, job: Job) -> Grouping:
    if task.method in ON_A_GRAPH:
        return _cut_graph(task, encoded, n_clusters, job)
    if task.method == "umap":
        return Grouping(*umap_recipe.cluster(encoded.vectors, job.seed), {})
    if n_clusters is None:
        raise ValueError(f"method={task.method} needs labels, or a number in task.n_clusters")
    if task.method == "kmeans":
        k_means = KMeans(n_clusters, n_init=task.restarts or RESTARTS, random_state=job.seed)
        labels = k_means.fit_predict(encoded.vectors)
    else:
        projection = task.projection if task.method == "pd2" else None
        d2 = D2(n_clusters, projection=projection, random_state=job.seed)
        labels = d2.fit_predict(encoded.sets)
    return Grouping(labels, encoded.vectors, {})


def cluster_some(
    task: "TextClustering",
    encoded: Encoded,
    whole: Grouping,
    members: list[int],
    n_clusters: int | None,
    job: Job,
) -> np.ndarray:
    """The labels that these items get without the others. Known distances are used again."""
    if len(members) < max(2, n_clusters or 2):
        raise ValueError("there are fewer items than clusters")
    some = encoded.take(members)
    if isinstance(whole.distances, np.ndarray):
        distances: np.ndarray | Neighbours = whole.distances[np.ix_(members, members)]
    elif job.distance:
        distances = ddsc.measure(some.sets, job.distance, task.pairs, task.tau)
    else:
        return cluster(task, some, n_clusters, job).labels
    return _cut(task, some, distances, n_clusters, job).labels_


def _cut(
    task: "TextClustering",
    encoded: Encoded,
    distances: np.ndarray | Neighbours,
    n_clusters: int | None,
    job: Job,
) -> ddsc.DDSC:
    model = ddsc.DDSC(
        n_clusters,
        "precomputed",
        tau=task.tau,
        gamma=task.gamma,
        edges=task.edges,
        embedding=task.embedding,
        n_init=task.restarts or RESTARTS,
        random_state=job.seed,
    )
    if isinstance(distances, Neighbours) and job.distance:
        # Neighbours do not say which pieces of a graph are near, so the sets are kept at hand.
        return model._cut(distances, ddsc.measurer(encoded.sets, job.distance))
    return model.fit(distances)


def _cut_graph(
    task: "TextClustering", encoded: Encoded, n_clusters: int | None, job: Job
) -> Grouping:
    distances, seconds = _distances(task, encoded, job)
    cut = _cut(task, encoded, distances, n_clusters, job)
    if n_clusters is None:
        log.info(SUGGESTION, cut.n_clusters_)
    sizes = spectral.piece_sizes(cut.affinity_matrix_)
    if len(sizes) <= cut.n_clusters_ and sizes[-1] < len(cut.labels_) / cut.n_clusters_ / 2:
        log.warning(
            "The graph has %d unconnected pieces, the smallest of %d items, and each asks for "
            "a cluster of its own. A higher task.tau joins them.",
            len(sizes),
            sizes[-1],
        )
    metrics = {"graph_pieces": len(sizes), "distance_seconds": seconds}
    return Grouping(cut.labels_, cut.embedding_, metrics, distances)


def _distances(
    task: "TextClustering", encoded: Encoded, job: Job
) -> tuple[np.ndarray | Neighbours, float]:
    if job.distance:
        request = encoded.sets, job.distance, task.pairs, task.tau
        return distance_cache.measure(*request, job.cache, job.checkpoint_seconds)
    require_memory_for_graph(encoded.vectors.shape[0], task.tau, "Try task.method=kmeans.")
    start, vectors = time.process_time(), encoded.vectors
    if task.method == "lot":
        vectors = lot_embedding(encoded.sets, task.reference_points, job.seed)
    centred = vectors if issparse(vectors) else vectors - vectors.mean(0)  # for less rounding
    return euclidean_distances(centred), time.process_time() - start
