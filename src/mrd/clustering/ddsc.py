"""Discrete distribution spectral clustering (Qiao and Fan 2025, Algorithm 3)."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from mrd._core.inputs import PointSet, off_torch
from mrd._core.options import (
    Count,
    RandomState,
    TwoOrMore,
    check_choice,
    check_fields,
    check_positive,
    expanded,
)
from mrd.clustering import spectral, voting
from mrd.clustering.set_distances import SetDistances, shared_columns
from mrd.distances.base import Distance
from mrd.pairs import for_graphs
from mrd.pairs.neighbours import Neighbours

Pairs = Literal["all", "nearest"]


def check_graph(tau: int | None, gamma: float | str | None, pairs: Pairs) -> None:
    if isinstance(gamma, str):
        check_choice(gamma, "gamma, unless it is a number,", ["local"])
    elif gamma is not None:
        check_positive(gamma, "gamma")
    if pairs == "nearest" and tau is None:
        raise ValueError("pairs=nearest needs tau, the number of neighbours")


@dataclass(eq=False, repr=False)
class DDSC(ClusterMixin, BaseEstimator):
    """Spectral clustering of point sets under any distance.

    `DDSC(k, MRD(solver="search", reduction="sum"), tau=None)` is Algorithm 3 without its τ. Its
    line 7 halves D by mistake, which the default γ cancels; to copy it at a fixed γ, pass γ/4.

    Args:
        n_clusters: the number of clusters. None guesses it, from 2 to 20, by the widest gap
            between the Laplacian's eigenvalues.
        distance: a distance, or "precomputed" to fit a square matrix of distances or the result
            of `nearest`. None is the calibrated `DebiasedMRD` that docs/sets.md describes.
        calibrate: as in `SetDistances`.
        tau: each set keeps edges to its τ nearest. None keeps the whole graph.
        gamma: γ in the affinity exp(−γD²). None is 1/(2σ²), with σ the mean entry of D. "local" is
            1/(σᵢσⱼ), with σᵢ the distance from set i to its seventh neighbour.
        edges: an edge that only one end asks for counts in full with "either", and by half with
            "average".
        pairs: "nearest" finds the neighbours with `nearest`, and builds no N × N array.
        embedding: "eigenvectors" keeps one for each cluster. "diffusion" keeps three times as many
            and fades them out, which is steadier where the spectrum has no clear gap.
        summary: as in `SetDistances`.
        n_init: restarts of k-means.
        cache: a folder in which distances are kept for later fits, and from which they resume.
        checkpoint_seconds: how often unfinished distances are saved there.
        random_state: seeds k-means, the only random step.

    Attributes:
        labels_: (N,) cluster numbers.
        distances_: (N, N), symmetric, with a zero diagonal; or the `Neighbours`.
        affinity_matrix_: the edge weights, as a sparse (N, N) array.
        embedding_: the N rows that k-means clustered.
        n_clusters_: the number given or guessed.
        sets_: as in `SetDistances`, like `distance_` and `calibration_`; None if it was given
            distances.
        distance_seconds_: the processor's time for the distances, when they were first measured.
    """

    n_clusters: Count | None = 8
    distance: Distance | str | None = None
    _: KW_ONLY
    calibrate: bool | None = None
    tau: Count | None = 10
    gamma: float | str | None = None
    edges: spectral.Edges = "average"
    pairs: Pairs = "all"
    embedding: spectral.Embedding = "eigenvectors"
    summary: TwoOrMore | None = None
    n_init: Count = 10
    cache: str | os.PathLike[str] | None = None
    checkpoint_seconds: float = 60
    random_state: RandomState = None

    def fit(self, X: Iterable[PointSet] | Neighbours, y: object = None) -> Self:
        """X is a list of (points, dim) arrays or `WeightedSet`s, or precomputed. y is ignored."""
        check_fields(self)
        check_graph(self.tau, self.gamma, self.pairs)
        if isinstance(distances := self._distances(X), np.ndarray):
            distances = spectral.symmetrised(distances)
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
        can_join = self.sets_ is not None or isinstance(distances, np.ndarray)
        if pieces > clusters and can_join:
            joined = spectral.join_pieces(self.affinity_matrix_, clusters, self._among)
            self.embedding_ = np.eye(clusters)[joined]
        else:
            self.embedding_ = spectral.embed(self.affinity_matrix_, clusters, self.embedding)
        if pieces > clusters and not can_join:
            warnings.warn(
                f"The graph falls into {pieces} pieces, more than n_clusters={clusters}, and "
                "neighbours alone do not say which pieces belong together. Pass the sets, or raise "
                "tau or n_clusters.",
                stacklevel=2,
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
        shared_columns(new, self._columns)
        return voting.winners(voting.shares_of_sets(new, self.distance_, self.sets_), self.labels_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.pairwise = inputs.positive_only = inputs.two_d_array = self._is_precomputed
        inputs.three_d_array = not self._is_precomputed
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.distance, str) and self.distance == "precomputed"

    def _among(self, members: np.ndarray) -> np.ndarray:
        """The distances among the sets at these positions, which neighbours may leave out."""
        if isinstance(self.distances_, np.ndarray):
            return self.distances_[np.ix_(members, members)]
        assert self.sets_ is not None
        return SetDistances(self.distance_).fit_transform([self.sets_[k] for k in members])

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
        if isinstance(self.distance, str):
            raise ValueError(f"distance must be a distance or 'precomputed', not {self.distance!r}")
        self._check_size(len(sets := list(given)))
        fitted = SetDistances(self.distance, calibrate=self.calibrate, summary=self.summary)
        fitted.fit(sets)
        self.sets_, self.distance_ = fitted.sets_, fitted.distance_
        self.calibration_, self._columns = fitted.calibration_, shared_columns(sets)
        folder = None if self.cache is None else expanded(self.cache)
        distances, self.distance_seconds_ = for_graphs.measure(
            self.sets_, self.distance_, self.pairs, self.tau, folder, self.checkpoint_seconds
        )
        return distances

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
