"""The task's options, and the estimator that each method stands for."""

import logging
import time
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin

from mrd._core.errors import needs_package
from mrd._core.options import Count, TwoOrMore
from mrd.clustering import spectral
from mrd.clustering.d2 import D2
from mrd.clustering.ddsc import DDSC, Pairs, check_graph
from mrd.clustering.lot import lot_embedding
from mrd.pairs.matrix import require_memory_for_graph
from mrd.pairs.summaries import summarise
from mrd.text.encoding import Encoded
from mrd.training.job import Job

log = logging.getLogger(__name__)

RESTARTS = 30  # of k-means, where task.restarts leaves that to the method
SUGGESTION = "The graph suggests %d clusters. Set task.n_clusters for another number."
FIXED_IN_BLEND: dict[str, object] = {"weights": "equal", "gamma": None, "edges": "average"}
NEIGHBOURS, DIMENSIONS = 15, 5  # BERTopic's defaults
# The smallest topic has this many documents for each root of the corpus's size. docs/benchmarks.md
# says how that was chosen.
SMALLEST_TOPIC = 0.7
FIXED_IN_BLEND |= {"embedding": "diffusion", "summary": None}


class Grouping(NamedTuple):
    labels: np.ndarray
    embedding: np.ndarray
    metrics: dict[str, float]
    graph: DDSC | None = None  # for the methods that cut one


@dataclass(frozen=True, kw_only=True)
class Method:
    """conf/task/text.yaml describes the settings."""

    method: Literal["ddsc", "lot", "spectral", "d2", "pd2", "kmeans", "blend", "umap"]
    words: Count
    weights: Literal["none", "equal", "counts", "tfidf"]
    tau: Count | None
    gamma: float | str | None
    edges: spectral.Edges
    pairs: Pairs
    embedding: spectral.Embedding
    reference_points: Count
    projection: Count
    restarts: Count | None = 10
    summary: TwoOrMore | None = None
    calibrate: bool = False

    def __post_init__(self) -> None:
        check_graph(self.tau, self.gamma, self.pairs)
        if self.pairs != "all" and self.method not in ("ddsc", "blend"):
            raise ValueError(f"pairs={self.pairs} goes with method=ddsc or blend")
        if self.calibrate and self.method != "ddsc":
            raise ValueError("calibrate=true goes with method=ddsc")
        for name, fixed in FIXED_IN_BLEND.items():
            if self.method == "blend" and getattr(self, name) != fixed:
                raise ValueError(f"method=blend has {name}={fixed}; for another, use method=ddsc")

    def cluster(self, items: Encoded, count: int | None, job: Job) -> Grouping:
        """By any method but blend. The items are distinct."""
        restarts = self.restarts or RESTARTS
        if self.method == "umap":
            return Grouping(*by_umap(items.vectors, job.seed), {})
        if self.method == "ddsc":
            model = self._graph(count, job).fit(items.sets)
            return _reported(model, model.distance_seconds_)
        sets = items.sets
        sets = [summarise(member, self.summary) for member in sets] if self.summary else sets
        if self.method in ("lot", "spectral"):
            require_memory_for_graph(items.vectors.shape[0], self.tau, "Try task.method=kmeans.")
            start, vectors = time.process_time(), items.vectors
            if self.method == "lot":
                vectors = lot_embedding(sets, self.reference_points, job.seed)
            # Centring lessens the rounding.
            distances = euclidean_distances(
                vectors if issparse(vectors) else vectors - vectors.mean(0)
            )
            seconds = time.process_time() - start
            return _reported(self._graph(count, job).fit(distances), seconds)
        if count is None:
            raise ValueError(f"method={self.method} needs labels, or a number in task.n_clusters")
        if self.method == "kmeans":
            labels = KMeans(count, n_init=restarts, random_state=job.seed).fit_predict(
                items.vectors
            )
        else:
            projection = self.projection if self.method == "pd2" else None
            labels = D2(count, projection=projection, random_state=job.seed).fit_predict(sets)
        return Grouping(labels, items.vectors, {})

    def _graph(self, count: int | None, job: Job) -> DDSC:
        shared = "calibrate", "tau", "gamma", "edges", "pairs", "embedding", "summary"
        return DDSC(
            count,
            job.distance or "precomputed",
            **{name: getattr(self, name) for name in shared},
            n_init=self.restarts or RESTARTS,
            cache=job.cache,
            checkpoint_seconds=job.checkpoint_seconds,
            random_state=job.seed,
        )


def cut_again(graph: DDSC, members: list[int]) -> np.ndarray:
    """The labels that these items get without the others, under the same distances."""
    again: Any = clone(graph).set_params(calibrate=False, summary=None, cache=None)
    if isinstance(known := graph.distances_, np.ndarray):
        return again.set_params(distance="precomputed").fit_predict(known[np.ix_(members, members)])
    sets = [(graph.sets_ or [])[member] for member in members]
    return again.set_params(distance=graph.distance_).fit_predict(sets)


def _reported(graph: DDSC, seconds: float) -> Grouping:
    if graph.n_clusters is None:
        log.info(SUGGESTION, graph.n_clusters_)
    sizes = spectral.piece_sizes(graph.affinity_matrix_)
    if len(sizes) <= graph.n_clusters_ and sizes[-1] < len(graph.labels_) / graph.n_clusters_ / 2:
        log.warning(
            "The graph has %d unconnected pieces, the smallest of %d items, and each asks for "
            "a cluster of its own. A higher task.tau joins them.",
            len(sizes),
            sizes[-1],
        )
    metrics = {"graph_pieces": len(sizes), "distance_seconds": seconds}
    return Grouping(graph.labels_, graph.embedding_, metrics, graph)


def by_umap(vectors: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the embedding. As scores need a cluster for all, outliers join the nearest."""
    umap = needs_package("umap", "umap-learn", "task.method=umap")
    if vectors.shape[0] <= NEIGHBOURS:
        raise ValueError(f"method=umap needs more than {NEIGHBOURS} items")
    options = {"n_components": DIMENSIONS, "min_dist": 0, "metric": "cosine", "n_jobs": 1}
    embedding = umap.UMAP(NEIGHBOURS, random_state=seed, **options).fit_transform(vectors)
    smallest = max(5, int(SMALLEST_TOPIC * len(embedding) ** 0.5))
    labels = HDBSCAN(smallest, copy=True).fit_predict(embedding)
    if labels.max() < 0:
        return np.zeros_like(labels), embedding
    means = np.vstack([vectors[labels == topic].mean(0) for topic in range(labels.max() + 1)])
    nearest = pairwise_distances_argmin(vectors, np.asarray(means), metric="cosine")
    return np.where(labels < 0, nearest, labels), embedding
