"""Clustering documents (MRD paper, section 6.2) or sets of points."""

import logging
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import torch

from mrd._core.errors import UserError, as_user_error
from mrd._core.options import check_count
from mrd.datasets.vectors import SentenceModel, Vectors
from mrd.readers.corpus import Corpus, PointSets
from mrd.tasks.clustering import cluster_files, encoders, methods, model, scores
from mrd.tasks.clustering.encoders import Source
from mrd.tasks.clustering.methods import SUGGESTION, Grouping, Method
from mrd.text import boilerplate, encoding
from mrd.text.clusterer import NO_CLUSTER, TextClusterer
from mrd.training.compute import Compute
from mrd.training.job import Job, Outcome

log = logging.getLogger(__name__)


class Clustered(NamedTuple):
    clusters: dict[int, int]  # by position, for the items that have one
    grouping: Grouping  # of the distinct ones
    summary: list[str]
    cluster_only: Callable[[list[int]], dict[int, int]]  # clusters the items at these positions


@dataclass(frozen=True, kw_only=True)
class TextClustering(Method):
    vectors: Callable[[Path], Source]  # not read for sets of points
    n_clusters: int | str | None
    generated: bool = False  # The runner then hands over generated data.
    classify: bool = False
    keep_repeated: bool = False

    option_revisions: ClassVar = {"calibrate": 1, "blend": 1}

    def __post_init__(self) -> None:
        if self.n_clusters not in (None, "auto"):
            check_count(self.n_clusters, "n_clusters")
        if self.classify and (
            self.method not in ("ddsc", "lot", "spectral") or self.pairs != "all"
        ):
            raise ValueError("classify=true needs the distances of all pairs")
        super().__post_init__()

    def run(self, job: Job) -> Outcome:
        if self.method != "blend" and (self.method == "ddsc") == (job.distance is None):
            raise UserError(
                "task.method=ddsc needs a distance, blend may have one, and the other methods go "
                "with distance=none."
            )
        given = job.dataset(job.data)
        source = self.vectors(job.data) if isinstance(given, Corpus) else None
        clustered = (self._blend if self.method == "blend" else self._others)(given, source, job)
        clusters, grouping = clustered.clusters, clustered.grouping

        cluster_files.write_assignments(job.folder, given, clusters)
        if clustered.summary:
            log.log(logging.INFO if given.rows else logging.DEBUG, "\n".join(clustered.summary))
        picture = cluster_files.draw_embedding(job.folder, grouping.embedding, grouping.labels)
        on_halves = scores.on_halves(given.labels, clustered.cluster_only, job.seed)
        kind = "documents" if isinstance(given, Corpus) else "sets"
        counts = {kind: len(clusters), "clusters": len(set(clusters.values()))}
        counts[f"skipped_{kind}"] = len(given.labels) - len(clusters)
        counts["duplicates"] = len(clusters) - len(grouping.labels)
        # Only a sentence encoder runs on the job's device.
        device = job.device if isinstance(source, SentenceModel) else torch.device("cpu")
        return Outcome(
            scores.against(given.labels, clusters) | counts | grouping.metrics | on_halves,
            sources=tuple(filter(None, [given.source, source and source.source])),
            materials=(*getattr(given, "materials", ()), *encoders.materials(source)),
            images=(picture,),
            compute=Compute(device),
        )

    def _blend(self, given: Corpus | PointSets, source: Source | None, job: Job) -> Clustered:
        if not isinstance(given, Corpus) or not isinstance(source, Vectors | SentenceModel):
            raise UserError("task.method=blend is for documents, with word or sentence vectors.")
        encoder = encoders.for_source(source, "equal", (), str(job.device), job.cache)
        filled = (index for index, text in enumerate(given.texts) if text.strip())
        n_clusters = self._count(given, filled)
        clusterer = TextClusterer(
            n_clusters,
            encoder,
            keep_repeated=self.keep_repeated,
            distance=job.distance,
            words=self.words,
            pairs=self.pairs,
            tau=self.tau or 0,
            cache=job.cache,
            random_state=job.seed,
        )
        with as_user_error("These documents cannot be clustered"):
            labels = clusterer.fit_predict(given.texts)
        clusterer.save(job.folder)
        clusters = _by_position(range(len(labels)), labels)
        _report_skipped(len(clusters), len(labels), encoders.lack(source))
        if stock := clusterer.boilerplate_:
            commonest = max(stock, key=stock.__getitem__)
            message = "Left out %d sentences such as %.80r. task.keep_repeated=true keeps them."
            log.info(message, len(stock), commonest)
        if n_clusters is None:
            log.info(SUGGESTION, clusterer.n_clusters_)
        cluster_files.write_typical(job.folder, given.texts, clusterer.typical_indices_)
        words = dict(enumerate(clusterer.typical_words_))
        own = [boilerplate.without(clusterer.boilerplate_, text) for text in given.texts]
        distinct = [*{encoding.text_key(own[k]): k for k in clusters}.values()]
        grouping = Grouping(labels[distinct], clusterer.embedding_[distinct], {})
        summary = cluster_files.write_summary(job.folder, clusters, words)

        again = copy(clusterer).set_params(
            encoder=encoders.EncodedOnce(encoder, own), cache=None, progress=False
        )

        def cluster_only(members: list[int]) -> dict[int, int]:
            return _by_position(members, again.fit_predict([given.texts[k] for k in members]))

        return Clustered(clusters, grouping, summary, cluster_only)

    def _others(self, given: Corpus | PointSets, source: Source | None, job: Job) -> Clustered:
        weights = encoders.weights_for(self.weights, job.distance)
        if isinstance(given, Corpus) and source is not None:
            encoder = encoders.for_source(source, weights, given.texts, str(job.device), job.cache)
            encoded, keys = encoders.of_texts(given.texts, encoder, self.words, self.method)
        elif isinstance(given, PointSets):
            encoded, keys = encoders.of_points(given.sets, weights)
        # Copies would use up each other's τ neighbours, and come loose from the graph.
        distinct = {key: index for index, key in keys.items()}
        total, lack = len(given.labels), encoders.lack(source)
        _report_skipped(len(keys), total, lack)
        n_clusters = self._count(given, keys)
        if len(distinct) < (least := max(2, n_clusters or 2)):
            raise UserError(
                f"{len(distinct)} distinct items are too few for {least} clusters. "
                f"Of the {total} given, {total - len(keys)} have {lack}."
            )
        with as_user_error("These sets cannot be clustered"):
            chosen = encoded.take([*distinct.values()])
            grouping = self.cluster(chosen, n_clusters, job)
            if self.classify and grouping.graph:
                labels = [given.labels[index] for index in distinct.values()]
                grouping.metrics["accuracy"] = scores.by_svm(
                    grouping.graph.distances_, labels, job.seed
                )
        by_key = dict(zip(distinct, grouping.labels.tolist(), strict=True))
        clusters = {index: by_key[key] for index, key in keys.items()}
        calibration = getattr(grouping.graph, "calibration_", None)
        model.save(job.folder, given, clusters, source and source.source, calibration)
        if isinstance(given, Corpus):
            summary = cluster_files.write_words(job.folder, given.texts, encoded.bags, clusters)
        else:
            summary = cluster_files.write_sets(job.folder, given, clusters)
        places = {key: place for place, key in enumerate(distinct)}

        def cluster_only(members: list[int]) -> dict[int, int]:
            kept = {index: places[keys[index]] for index in members if index in keys}
            wanted = sorted(set(kept.values()))
            if grouping.graph:
                labels = methods.cut_again(grouping.graph, wanted)
            else:
                labels = self.cluster(chosen.take(wanted), n_clusters, job).labels
            by_place = dict(zip(wanted, labels.tolist(), strict=True))
            return {index: by_place[place] for index, place in kept.items()}

        return Clustered(clusters, grouping, summary, cluster_only)

    def _count(self, given: Corpus | PointSets, members: Iterable[int]) -> int | None:
        """The number of clusters to find, or None if the method is to choose it."""
        if self.n_clusters is not None:
            return None if self.n_clusters == "auto" else int(self.n_clusters)
        classes = len({given.labels[index] for index in members} - {""})
        return classes if classes > 1 else None


def _report_skipped(kept: int, total: int, lack: str) -> None:
    if kept < total:
        log.warning("%d of %d items have %s, and get no cluster.", total - kept, total, lack)


def _by_position(positions: Iterable[int], labels: np.ndarray) -> dict[int, int]:
    pairs = zip(positions, labels.tolist(), strict=True)
    return {position: label for position, label in pairs if label != NO_CLUSTER}
