"""Discrete distribution spectral clustering (Qiao and Fan 2025, Algorithm 3)."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from mrd._core.inputs import PointSet, off_torch
from mrd._core.options import check_choice, check_count, check_flag, check_positive
from mrd.clustering import spectral, voting
from mrd.clustering.calibration import DEFAULT_DISTANCE, Calibration
from mrd.distances.base import Distance
from mrd.pairs import summaries
from mrd.pairs.matrix import pairwise, require_memory_for_graph
from mrd.pairs.neighbours import Neighbours, nearest

PAIRS = ("all", "nearest")

Among = Callable[[np.ndarray], np.ndarray]  # the distances among the sets at these positions


def check_graph(
    tau: int | None, gamma: float | str | None, edges: str, pairs: str, embedding: str
) -> None:
    if tau is not None:
        check_count(tau, "tau")
    if isinstance(gamma, str):
        check_choice(gamma, "gamma, unless it is a number,", ["local"])
    elif gamma is not None:
        check_positive(gamma, "gamma")
    check_choice(edges, "edges", spectral.EDGES)
    check_choice(embedding, "embedding", spectral.EMBEDDINGS)
    check_choice(pairs, "pairs", PAIRS)
    if pairs == "nearest" and tau is None:
        raise ValueError("pairs=nearest needs tau, the number of neighbours")


def prepared(
    sets: Iterable[PointSet], calibration: Calibration | None, summary: int | None
) -> list[Any]:
    """The sets as the distance is to see them."""
    return calibration.apply(sets, summary) if calibration else summaries.of_each(sets, summary)


def measurer(sets: Sequence[PointSet], distance: Distance) -> Among:
    return lambda members: np.asarray(measure([sets[k] for k in members], distance, "all", None))


@torch.no_grad()
def measure(
    sets: Sequence[PointSet], distance: Distance, pairs: str, tau: int | None
) -> np.ndarray | Neighbours:
    """The distances that a graph needs."""
    if pairs != "all" and tau:
        return nearest(sets, distance, min(tau, len(sets) - 1))
    require_memory_for_graph(len(sets), tau, 'pairs="nearest" does without them.')
    # An unbiased estimate can fall below zero.
    return pairwise(sets, distance).clamp_min_(0).double().cpu().numpy()


class DDSC(ClusterMixin, BaseEstimator):
    """Spectral clustering of point sets under any distance.

    `DDSC(k, MRD(solver="search", reduction="sum"), tau=None)` is Algorithm 3 without its τ. Its
    line 7 halves D by mistake, which the default γ cancels; to copy it at a fixed γ, pass γ/4.

    Args:
        n_clusters: the number of clusters. None guesses it, from 2 to 20, by the widest gap
            between the Laplacian's eigenvalues.
        distance: a distance, or "precomputed" to fit a square matrix of distances or the result
            of `nearest`. None is the calibrated `DebiasedMRD` that docs/sets.md describes.
        calibrate: measure each coordinate in units of its spread over all sets, and replace a
            kernel's rule for the bandwidth by widths that suit the whole collection. In up to 64
            dimensions, a set of over 128 points is also summarised. None does so for the default
            distance alone.
        tau: each set keeps edges to its τ nearest. None keeps the whole graph.
        gamma: γ in the affinity exp(−γD²). None is 1/(2σ²), with σ the mean entry of D. "local" is
            1/(σᵢσⱼ), with σᵢ the distance from set i to its seventh neighbour.
        edges: an edge that only one end asks for counts in full with "either", and by half with
            "average".
        pairs: "nearest" finds the neighbours with `nearest`, and builds no N × N array.
        embedding: "eigenvectors" keeps one for each cluster. "diffusion" keeps three times as many
            and fades them out, which is steadier where the spectrum has no clear gap.
        summary: an approximate mode for large sets, which measures the distances between
            summaries of that many points, such as 64. See `summarise`.
        n_init: restarts of k-means.
        random_state: seeds k-means, the only random step.

    Attributes:
        labels_: (N,) cluster numbers.
        distances_: (N, N), symmetric, with a zero diagonal; or the `Neighbours`.
        affinity_matrix_: the edge weights, as a sparse (N, N) array.
        embedding_: the N rows that k-means clustered.
        n_clusters_: the number given or guessed.
        sets_: the sets as they were measured, for `predict`; None if it was given distances.
        distance_: the distance that measured them.
        calibration_: the `centre` and `units` of the coordinates, and the kernel's `narrow` and
            `wide` widths; None without calibration.
    """

    def __init__(
        self,
        n_clusters: int | None = 8,
        distance: Distance | str | None = None,
        *,
        calibrate: bool | None = None,
        tau: int | None = 10,
        gamma: float | str | None = None,
        edges: str = "average",
        pairs: str = "all",
        embedding: str = "eigenvectors",
        summary: int | None = None,
        n_init: int = 10,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.calibrate = calibrate
        self.tau = tau
        self.gamma = gamma
        self.edges = edges
        self.pairs = pairs
        self.embedding = embedding
        self.summary = summary
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: Iterable[PointSet] | Neighbours, y: object = None) -> Self:
        """X is a list of (points, dim) arrays or `WeightedSet`s, or precomputed. y is ignored."""
        if self.n_clusters is not None:
            check_count(self.n_clusters, "n_clusters")
        check_count(self.n_init, "n_init")
        if self.summary is not None:
            check_count(self.summary, "summary", least=2)
        check_graph(self.tau, self.gamma, self.edges, self.pairs, self.embedding)
        if self.calibrate is not None:
            check_flag(self.calibrate, "calibrate")
        distances = self._distances(X)
        among = None if self.sets_ is None else measurer(self.sets_, self.distance_)
        return self._cut(distances, among)

    def _cut(self, distances: np.ndarray | Neighbours, among: Among | None) -> Self:
        """Clusters the graph of these distances. `among` measures what neighbours leave out."""
        if isinstance(distances, np.ndarray):
            distances = spectral.symmetrised(distances)
            among = partial(_submatrix, distances)
        self.distances_ = distances
        near = spectral.near_edges(distances, self.tau)
        if not near.mean_distance and not near.lengths.any() and self.n_clusters != 1:
            raise ValueError(
                "every distance is 0, so nothing tells the sets apart. Either they are all the "
                "same, or the distance is blind to how they differ: RSD and the geodesic distance "
                "are 0 unless the sets have fewer points than dimensions"
            )
        self.affinity_matrix_ = spectral.affinity(near, self.gamma, self.edges)
        self.n_clusters_ = clusters = self.n_clusters or spectral.guess_clusters(
            self.affinity_matrix_
        )
        pieces = len(spectral.piece_sizes(self.affinity_matrix_))
        if pieces > clusters and among is not None:
            joined = spectral.join_pieces(self.affinity_matrix_, clusters, among)
            self.embedding_ = np.eye(clusters)[joined]
        else:
            self.embedding_ = spectral.embed(self.affinity_matrix_, clusters, self.embedding)
        if pieces > clusters and among is None:
            warnings.warn(
                f"The graph falls into {pieces} pieces, more than n_clusters={clusters}, and "
                "neighbours alone do not say which pieces belong together. Pass the sets, or raise "
                "tau or n_clusters.",
                stacklevel=3,
            )
        k_means = KMeans(clusters, n_init=self.n_init, random_state=self.random_state)
        self.labels_ = k_means.fit_predict(self.embedding_)
        return self

    def predict(self, X: Iterable[PointSet]) -> np.ndarray:
        """The clusters of new sets, by a vote of each one's ten nearest fitted sets.

        Votes weigh by the inverse square of the distance. With "precomputed", X is the matrix of
        distances from the new sets, as rows, to the fitted ones.
        """
        check_is_fitted(self, "labels_")
        if self._is_precomputed:
            return voting.winners(voting.shares(self._matrix(X, reset=False)), self.labels_)
        if self.sets_ is None:
            raise ValueError(
                'this model was fitted on neighbours, not on sets. Set distance="precomputed", '
                "and pass the distances from the new sets to the fitted ones"
            )
        if not (new := list(X)):
            raise ValueError("X is empty")
        new = prepared(new, self.calibration_, self.summary)
        say = voting.shares_of_sets(new, self.distance_, self.sets_)
        return voting.winners(say, self.labels_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.pairwise = inputs.positive_only = inputs.two_d_array = self._is_precomputed
        inputs.three_d_array = not self._is_precomputed
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.distance, str) and self.distance == "precomputed"

    def _distance(self) -> Distance:
        if isinstance(self.distance, str):
            raise ValueError(f"distance must be a distance or 'precomputed', not {self.distance!r}")
        return DEFAULT_DISTANCE if self.distance is None else self.distance

    def _distances(self, given: Iterable[PointSet] | Neighbours) -> np.ndarray | Neighbours:
        self.sets_: list[PointSet] | None = None
        if isinstance(given, Neighbours):
            self._check_size(len(given.indices))
            self.n_features_in_ = len(given.indices)
            return given
        if self._is_precomputed:
            matrix = self._matrix(given, reset=True)
            self._check_size(len(matrix))
            if matrix.shape[0] != matrix.shape[1]:
                raise ValueError(f"X must be a square matrix of distances, not {matrix.shape}")
            return matrix
        distance, sets = self._distance(), list(given)
        self._check_size(len(sets))
        calibrate = self.distance is None if self.calibrate is None else self.calibrate
        self.calibration_ = Calibration.fitted_to(sets, distance) if calibrate else None
        self.distance_ = self.calibration_.adapted(distance) if self.calibration_ else distance
        self.sets_ = sets = prepared(sets, self.calibration_, self.summary)
        return measure(sets, self.distance_, self.pairs, self.tau)

    def _matrix(self, given: object, reset: bool) -> np.ndarray:
        matrix = validate_data(self, off_torch(given), dtype=np.float64, reset=reset)
        check_non_negative(matrix, "DDSC: X must be a matrix of distances, none of them negative")
        return matrix

    def _check_size(self, count: int) -> None:
        if count < (least := max(2, self.n_clusters or 2)):
            raise ValueError(
                f"X has {count} sets (n_samples={count}), and n_clusters={self.n_clusters} needs "
                f"at least {least}"
            )


def _submatrix(matrix: np.ndarray, members: np.ndarray) -> np.ndarray:
    return matrix[np.ix_(members, members)]
