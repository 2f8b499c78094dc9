"""What is done to a set before it is measured: other units, and a summary of a large one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from torch import Tensor

from mrd._core.inputs import Masses, PointSet, WeightedSet, as_weighted
from mrd._core.options import check_count
from mrd.distances.base import Distance
from mrd.pairs.collection import checked

ROUNDS = 10  # of k-means
FLAT = 1e-6  # a direction with this share of the widest one's spread has none


def summarise(points: PointSet, size: int = 64) -> WeightedSet:
    """At most `size` weighted points, whose distances approximate those of the whole set.

    They are the centres of k-means, each with its cell's weight. Centres spread less than their
    points do, so the linear map that moves them least then restores the set's covariance, within
    the space that they span. The mean and the total weight are the set's own. A set with no more
    than `size` distinct points loses nothing. The result holds NumPy arrays, without gradients.

    Args:
        points: an array of shape (points, dim), or a `WeightedSet`.
        size: up to 128, `pairwise` takes its compiled path.

    >>> summarise([[0.0], [0.0], [5.0]], 2).weights
    array([2., 1.])
    """
    check_count(size, "size", least=2)
    x, masses = (part.detach().double().cpu().numpy() for part in as_weighted(points, "points"))
    if x.ndim != 2:
        raise ValueError(f"points must have shape (points, dim), not {x.shape}")
    # Sorting also makes the result independent of the rows' order.
    x, owners = np.unique(x, axis=0, return_inverse=True)
    masses = np.bincount(owners, masses)
    if len(x) <= size:
        return WeightedSet(x, masses)
    shares = masses / masses.sum()
    x -= (mean := shares @ x)
    cells = KMeans(size, n_init=1, max_iter=ROUNDS, random_state=0).fit(x, None, shares).labels_
    cells = np.unique(cells, return_inverse=True)[1]  # some may be empty
    weights = np.bincount(cells, shares)
    centres = csr_array((shares / weights[cells], (cells, np.arange(len(x))))) @ x
    return WeightedSet(mean + _stretched(centres, weights, x, shares), np.bincount(cells, masses))


def _stretched(
    centres: np.ndarray, weights: np.ndarray, x: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """By the optimal transport map between centred Gaussians, A^−½ (A^½ B A^½)^½ A^−½."""
    _, spreads, axes = np.linalg.svd(np.sqrt(weights)[:, None] * centres, full_matrices=False)
    kept = spreads > FLAT * spreads[0]
    spreads, axes = spreads[kept], axes[kept]
    # The root from singular values, since eigenvalues would be their squares.
    half = np.linalg.qr(np.sqrt(shares)[:, None] * (x @ axes.T), mode="r") * spreads
    _, values, vectors = np.linalg.svd(half)
    return centres @ axes.T @ ((vectors.T * values) @ vectors / np.outer(spreads, spreads)) @ axes


@dataclass(frozen=True)
class Prepared(Distance):
    """`distance` between sets in other units, with large ones summarised. It has no gradient."""

    distance: Distance
    centre: tuple[float, ...]
    units: tuple[float, ...]
    summary: int | None  # A set of more points than this is summarised.

    @property
    def symmetric(self) -> bool:
        return self.distance.symmetric

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return torch.stack([*map(self.distance, self.each(x), self.each(y))]).to(x.device)

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        xs, ys = (map(WeightedSet, *side) for side in zip((x, y), masses, strict=True))
        return torch.stack([*map(self.distance, self.each(xs), self.each(ys))]).to(x.device)

    def each(self, sets: Iterable[PointSet]) -> list[WeightedSet]:
        """The sets as `distance` is to see them."""
        points, weights = checked(sets, "sets", self.distance).arrays()
        if (width := points[0].shape[1]) != len(self.units):
            raise ValueError(
                f"the points have {width} coordinates, and the fitted ones had {len(self.units)}"
            )
        scaled = map(
            WeightedSet,
            ((rows.astype(float) - self.centre) / self.units for rows in points),
            weights,
        )
        size = self.summary or np.inf
        return [
            summarise(member, int(size)) if np.size(member.weights) > size else member
            for member in scaled
        ]

    def summarised(self, sets: Iterable[PointSet]) -> list[PointSet]:
        """The sets in their own units, such that preparing them again is quick."""
        units, prepared = np.array(self.units), self.each(sets)
        return [
            WeightedSet(np.asarray(member.points) * units + self.centre, member.weights)
            for member in prepared
        ]


def unwrapped(distance: Distance, *collections: Any) -> tuple[Any, ...]:
    """The distance and the collections, with each set prepared once rather than in every pair."""
    if not isinstance(distance, Prepared):
        return distance, *collections
    return distance.distance, *(
        None if sets is None else distance.each(sets) for sets in collections
    )
