"""Text clustering (MRD paper, section 6.2): a document is a set of word vectors."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, euclidean_distances

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import WeightedSet, check_choice, check_count
from mrd.clustering import ddsc, duplicates, spectral
from mrd.clustering.d2 import D2
from mrd.clustering.lot import lot_embedding
from mrd.datasets.corpus import Corpus
from mrd.datasets.vectors import Vectors
from mrd.distances.base import Distance
from mrd.pairs.neighbours import Neighbours
from mrd.tasks.text import cluster_files, distance_cache, documents
from mrd.training.job import Job, Outcome

log = logging.getLogger(__name__)

ON_A_GRAPH = ("ddsc", "lot", "spectral")
METHODS = (*ON_A_GRAPH, "d2", "pd2", "kmeans")


class Grouping(NamedTuple):
    labels: np.ndarray
    embedding: np.ndarray
    metrics: dict[str, float]


@dataclass(frozen=True)
class TextClustering:
    """conf/task/text.yaml describes the settings."""

    vectors: Callable[[Path], Vectors]  # not read for sets of points
    method: str
    words: int
    weights: str
    n_clusters: int | None
    tau: int | None
    gamma: float | str | None
    edges: str
    pairs: str
    embedding: str
    reference_points: int
    projection: int
    generated: bool = False  # the runner then hands over generated data

    def __post_init__(self) -> None:
        check_choice(self.method, "method", METHODS)
        check_choice(self.weights, "weights", documents.WEIGHTS)
        for name in ("words", "reference_points", "projection"):
            check_count(getattr(self, name), name)
        if self.n_clusters is not None:
            check_count(self.n_clusters, "n_clusters")
        ddsc.check_graph(self.tau, self.gamma, self.edges, self.pairs, self.embedding)
        if self.pairs == "nearest" and self.method != "ddsc":
            raise ValueError("pairs=nearest goes with method=ddsc")

    def run(self, job: Job) -> Outcome:
        if (self.method == "ddsc") == (job.distance is None):
            raise UserError(
                "task.method=ddsc needs a distance, and the other methods go with distance=none."
            )
        items = job.dataset(job.data)
        weights = self._weights_for(job.distance)
        if isinstance(items, Corpus):
            vectors = self.vectors(job.data)
            bags = [
                documents.frequent_words(text, vectors.table, self.words) for text in items.texts
            ]
            sets = documents.as_sets(bags, vectors.table, weights)
            lack = f"no word that {vectors.name} has in lower case"
            sources, materials = [items.source, vectors.source], [*items.materials]
            materials += [f"word vectors: {vectors.name}"] if vectors.source else []
        else:
            sets = [_evenly(one, whole=weights == "none") for one in items.sets]
            bags, lack, sources, materials = [], "no points", [items.source], []

        # Copies would use up each other's τ neighbours, and come loose from the graph.
        keys = {k: duplicates.key(one) for k, one in enumerate(sets) if np.size(one.points)}
        distinct = {key: sets[index] for index, key in keys.items()}
        if skipped := len(sets) - len(keys):
            log.warning("%d of %d items have %s, and get no cluster.", skipped, len(sets), lack)
        classes = len({items.labels[index] for index in keys} - {""})
        n_clusters = self.n_clusters or (classes if classes > 1 else None)
        if len(distinct) < (least := max(2, n_clusters or 2)):
            raise UserError(
                f"{len(distinct)} distinct items are too few for {least} clusters. "
                f"Of the {len(sets)} given, {skipped} have {lack}."
            )
        with as_user_error("These sets cannot be clustered"):
            grouping = self._cluster([*distinct.values()], n_clusters, job)
        by_key = dict(zip(distinct, grouping.labels.tolist(), strict=True))
        clusters = {index: by_key[key] for index, key in keys.items()}

        cluster_files.write_assignments(job.folder, items, clusters)
        if bags:
            summary = cluster_files.write_words(job.folder, bags, clusters)
            log.log(logging.INFO if items.rows else logging.DEBUG, "\n".join(summary))
        picture = cluster_files.draw_embedding(job.folder, grouping.embedding, grouping.labels)
        scored = [(items.labels[k], cluster) for k, cluster in clusters.items() if items.labels[k]]
        counts = {"documents": len(keys), "clusters": len(set(clusters.values()))}
        counts |= {"skipped_documents": skipped, "duplicates": len(keys) - len(distinct)}
        return Outcome(
            (_scores(scored) if classes > 1 else {}) | counts | grouping.metrics,
            sources=tuple(filter(None, sources)),
            materials=tuple(materials),
            images=(picture,),
        )

    def _weights_for(self, distance: Distance | None) -> str:
        """A user's own distance need not take weights."""
        is_plain = distance and type(distance).measure_weighted is Distance.measure_weighted
        return "none" if is_plain and self.weights == "equal" else self.weights

    def _cluster(self, sets: list[WeightedSet], n_clusters: int | None, job: Job) -> Grouping:
        if self.method in ON_A_GRAPH:
            return self._cut_graph(sets, n_clusters, job)
        if n_clusters is None:
            raise ValueError(f"without labels, method={self.method} needs task.n_clusters")
        if self.method == "kmeans":
            labels = KMeans(n_clusters, n_init=10, random_state=job.seed).fit_predict(_means(sets))
        else:
            projection = self.projection if self.method == "pd2" else None
            labels = D2(n_clusters, projection=projection, random_state=job.seed).fit_predict(sets)
        return Grouping(labels, _means(sets), {})

    def _cut_graph(self, sets: list[WeightedSet], n_clusters: int | None, job: Job) -> Grouping:
        distances, seconds = self._distances(sets, job)
        model = ddsc.DDSC(
            n_clusters,
            "precomputed",
            tau=self.tau,
            gamma=self.gamma,
            edges=self.edges,
            embedding=self.embedding,
            random_state=job.seed,
        ).fit(distances)
        if n_clusters is None:
            log.info(
                "The graph suggests %d clusters. Set task.n_clusters for another number.",
                model.n_clusters_,
            )
        sizes = spectral.piece_sizes(model.affinity_matrix_)
        if sizes[-1] < len(sets) / model.n_clusters_ / 2:
            log.warning(
                "The graph has %d unconnected pieces, the smallest of %d items, and each asks for "
                "a cluster of its own. A higher task.tau joins them.",
                len(sizes),
                sizes[-1],
            )
        metrics = {"graph_pieces": len(sizes), "distance_seconds": seconds}
        return Grouping(model.labels_, model.embedding_, metrics)

    def _distances(
        self, sets: list[WeightedSet], job: Job
    ) -> tuple[np.ndarray | Neighbours, float]:
        if self.pairs == "nearest" and job.distance and self.tau:
            count = min(self.tau, len(sets) - 1)
            return distance_cache.cached_nearest(sets, job.distance, count, job.cache)
        ddsc.require_memory(len(sets), self.tau, "task.pairs=nearest does without them.")
        if job.distance:
            matrix, seconds = distance_cache.cached_pairwise(
                sets, job.distance, job.cache, job.checkpoint_seconds
            )
            return matrix.clip(min=0, out=matrix), seconds  # an unbiased estimate can be negative
        start = time.process_time()
        if self.method == "lot":
            vectors = lot_embedding(sets, self.reference_points, job.seed)
        else:
            vectors = _means(sets)
        return euclidean_distances(vectors - vectors.mean(0)), time.process_time() - start


def _evenly(points: np.ndarray, whole: bool) -> WeightedSet:
    return WeightedSet(points, np.ones(len(points)) / (1 if whole else len(points)))


def _means(sets: list[WeightedSet]) -> np.ndarray:
    return np.array(
        [np.average(np.asarray(one.points), 0, np.asarray(one.weights)) for one in sets]
    )


def _scores(labelled: list[tuple[str, int]]) -> dict[str, float]:
    labels, clusters = zip(*labelled, strict=True)
    return {
        "ami": adjusted_mutual_info_score(labels, clusters),
        "ari": adjusted_rand_score(labels, clusters),
    }
