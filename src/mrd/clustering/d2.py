"""D2 clustering (Ye et al. 2017), and its projection-robust form PD2 (Huang et al. 2021)."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import check_random_state

from mrd._core.inputs import PointSet, WeightedSet
from mrd._core.options import Count, Positive, RandomState, check_fields
from mrd.distances.wasserstein import Wasserstein
from mrd.pairs.collection import checked
from mrd.pairs.matrix import pairwise

COST = Wasserstein(p=2)
BREGMAN_STEPS = 15
MARGINAL_TOLERANCE = 0.01
ASCENT_STEP = 0.05


class Members(NamedTuple):
    """A cluster's points, in one array."""

    points: np.ndarray  # (points, dim)
    shares: np.ndarray  # (points,), which sum to 1 within each set
    owners: np.ndarray  # (points,): the set that each belongs to, numbered from 0

    @classmethod
    def pooled(cls, sets: list[np.ndarray], weights: list[np.ndarray]) -> "Members":
        owners = np.repeat(np.arange(len(sets)), [*map(len, sets)])
        shares = np.concatenate([masses / masses.sum() for masses in weights])
        return cls(np.concatenate(sets, dtype=float), shares, owners)


@dataclass(eq=False, repr=False)
class D2(ClusterMixin, BaseEstimator):
    """K-means over point sets, with Wasserstein barycentres as the centres.

    A set joins the centre nearest in `Wasserstein(p=2)`. Iterative Bregman projection then gives
    each centre its weights and a transport plan to each member, and its points move to where the
    plans send them. The first centres are the largest sets of clusters of the sets' means.

    Args:
        n_clusters: the number of clusters.
        projection: for PD2, the dimension of the projection in which the barycentre's transport
            costs most. None is D2.
        epsilon: the barycentre's entropic regulariser, as a share of the mean squared distance
            between its points and its members'.
        max_iter: the most rounds of assignment.
        random_state: seeds the first centres.

    Attributes:
        labels_: (N,) cluster numbers.
        cluster_centers_: a `WeightedSet` for each cluster.
    """

    n_clusters: Count = 8
    _: KW_ONLY
    projection: Count | None = None
    epsilon: Positive = 0.014
    max_iter: Count = 10
    random_state: RandomState = None

    def fit(self, X: Iterable[PointSet], y: object = None) -> Self:
        """X is a list of (points, dim) arrays or `WeightedSet`s. y is ignored."""
        check_fields(self)
        points, weights = checked(X, "X", COST).arrays()
        if len(points) < self.n_clusters:
            raise ValueError(f"X has {len(points)} sets, fewer than n_clusters={self.n_clusters}")
        sets = [*map(WeightedSet, points, weights)]
        random = check_random_state(self.random_state)
        means = [np.average(rows, 0, masses) for rows, masses in zip(points, weights, strict=True)]
        labels = KMeans(self.n_clusters, n_init=10, random_state=random).fit_predict(means)
        sizes = np.array([*map(len, points)]) + random.rand(len(points))
        centres = [sets[np.argmax(sizes * (labels == k))] for k in range(self.n_clusters)]
        for _ in range(self.max_iter):
            for cluster in np.unique(labels):
                inside = np.flatnonzero(labels == cluster)
                members = Members.pooled([points[k] for k in inside], [weights[k] for k in inside])
                support = np.asarray(centres[cluster].points, dtype=float)
                frame = self._first_frame(members.points)
                centres[cluster] = barycentre_step(members, support, self.epsilon, frame)
            before, labels = labels, _assign(sets, centres)
            if np.array_equal(before, labels):
                break
        self.labels_, self.cluster_centers_ = labels, centres
        return self

    def _first_frame(self, points: np.ndarray) -> np.ndarray | None:
        """The principal directions, which cost most before any point is matched."""
        if self.projection is None:
            return None
        centred = points - points.mean(0)
        return np.linalg.eigh(centred.T @ centred)[1][:, -self.projection :]


def _assign(sets: list[WeightedSet], centres: list[WeightedSet]) -> np.ndarray:
    """Each set's nearest centre. A centre that gets none moves to the worst-served set."""
    costs = pairwise(sets, COST, centres, progress=False).numpy()
    for empty in np.setdiff1d(range(len(centres)), costs.argmin(1)):
        centres[empty] = sets[costs.min(1).argmax()]
        costs[:, empty] = pairwise(sets, COST, [centres[empty]], progress=False)[:, 0].numpy()
    return costs.argmin(1)


def barycentre_step(
    members: Members, support: np.ndarray, epsilon: float, frame: np.ndarray | None
) -> WeightedSet:
    """The best weights for `support`, and the points that its plans then give.

    POT's barycentres either fix the weights or need every member on one support. With a `frame`,
    costs are measured in its span, which climbs the Stiefel manifold after each Bregman step.
    """
    points, shares, owners = members
    per_set = csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
    scalings = np.ones((per_set.shape[0], len(support)))
    # Also for projected costs, whose plans would otherwise be sharp in a few arbitrary directions.
    costs = _costs(points, support)
    unit = epsilon * costs.mean() or 1.0
    kernel = _gibbs(costs, unit)
    for _ in range(BREGMAN_STEPS):
        if frame is not None:
            x, y = points @ frame, support @ frame
            kernel = _gibbs(_costs(x, y), unit)
        plan = kernel * scalings[owners]
        plan *= (shares / plan.sum(1))[:, None]
        arrivals = (per_set @ plan).clip(min=1e-100)
        masses = np.exp(np.log(arrivals).mean(0))
        scalings *= masses / arrivals
        scalings = (scalings / scalings.max(1, keepdims=True)).clip(min=1e-100)
        if frame is not None:
            # The plans' second moment of displacements, times the frame.
            pull = points.T @ (shares[:, None] * x - plan @ y)
            pull += support.T @ (plan.sum(0)[:, None] * y - plan.T @ x)
            pull *= 2 / (len(scalings) * unit)
            frame = np.linalg.qr(frame + ASCENT_STEP * (pull - frame @ (frame.T @ pull)))[0]
        elif abs(arrivals - masses).sum(1).mean() < MARGINAL_TOLERANCE:
            break
    plan *= (masses / arrivals)[owners]
    totals = plan.sum(0).clip(min=1e-300)
    return WeightedSet(plan.T @ points / totals[:, None], totals / totals.sum())


def _costs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return euclidean_distances(x - y.mean(0), y - y.mean(0), squared=True)


def _gibbs(costs: np.ndarray, regulariser: float) -> np.ndarray:
    """exp(−cost / regulariser), up to a factor in each row."""
    return np.exp(((costs.min(1, keepdims=True) - costs) / regulariser).clip(min=-200))
