"""`summarise`: a few weighted points that stand for many."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans

from mrd._core.inputs import PointSet, WeightedSet, as_weighted
from mrd._core.options import check_count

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
