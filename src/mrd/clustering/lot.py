"""Linear optimal transport (Wang et al. 2013): one transport for each set, not for each pair."""

from collections.abc import Iterable

import numpy as np
import ot
from sklearn.cluster import KMeans

from mrd._core.inputs import PointSet
from mrd._core.options import check_count
from mrd.distances.wasserstein import Wasserstein
from mrd.pairs.collection import checked

SAMPLED_POINTS = 5000


def lot_embedding(
    sets: Iterable[PointSet], size: int = 32, random_state: int | None = None
) -> np.ndarray:
    """(N, size · dim): vectors whose Euclidean distances approximate `Wasserstein(p=2)`.

    A row is the barycentric map of the optimal plan from a shared reference to the set, weighted by
    the roots of the reference's masses. The reference is k-means on a sample of all the points.

    Args:
        sets: N arrays of shape (points, dim), or `WeightedSet`s.
        size: the most points in the reference.
        random_state: seeds the reference.
    """
    check_count(size, "size")
    points, weights = checked(sets, "sets", Wasserstein()).arrays()
    shares = [masses / masses.sum() for masses in weights]
    random = np.random.default_rng(random_state)
    owners = random.integers(len(points), size=SAMPLED_POINTS)
    sample = np.array([random.choice(points[k], p=shares[k]) for k in owners], dtype=float)
    size = min(size, len(np.unique(sample, axis=0)))
    reference = KMeans(size, n_init=1, random_state=random_state).fit(sample)
    masses = np.bincount(reference.labels_, minlength=size) / len(sample)
    origin, rows = sample.mean(0), []
    for member, share in zip(points, shares, strict=True):
        costs = ot.dist(reference.cluster_centers_ - origin, member - origin)
        plan = ot.emd(masses, share, costs / (costs.max() or 1), numItermax=10**8)
        rows.append((plan @ (member - origin) / np.sqrt(masses)[:, None]).ravel())
    return np.array(rows)
