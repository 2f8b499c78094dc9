"""The units, the kernel and the correction for size that suit a collection of sets."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.spatial.distance import pdist

from mrd._core.inputs import PointSet, WeightedSet
from mrd.distances.base import Distance
from mrd.distances.debiased import DebiasedMRD
from mrd.distances.size_corrected import SizeCorrectedMRD
from mrd.kernels import Gaussian, MultiGaussian, has_rule
from mrd.pairs.blocks import LARGEST_SMALL_SET
from mrd.pairs.collection import checked
from mrd.pairs.matrix import pairwise
from mrd.pairs.prepared import Prepared

# docs/sets.md says how these were chosen.
DEFAULT_DISTANCE = DebiasedMRD(MultiGaussian(), penalty=0.02, unbiased=False, squared=False)
# The kernel's two widths, as quantiles of the distances between the collection's points. The narrow
# one sees a set's fine structure. The wide one still ranks sets that lie far apart.
NARROW, WIDE = 0.05, 0.5
SAMPLED_POINTS = 1500
SAMPLED_SETS = 48
# The correction for size is as large as it can be before this share of the sets touch another.
TOUCHING = 0.3
REACH = 0.6
TAIL = 0.005  # This share of a column's values, at each end, has no say in its unit.
ROUNDING = 1e-12  # A column whose spread is this share of its size, or of another's, is constant.
# In more dimensions a summary would lose much of a set's spread, and so differ from a small set.
MOST_SUMMARISED_DIMENSIONS = LARGEST_SMALL_SET // 2


class Calibration(NamedTuple):
    centre: list[float]  # of each coordinate
    units: list[float]  # of each coordinate
    narrow: float  # in those units
    wide: float
    correction: float = 0.0  # `SizeCorrectedMRD` describes these two.
    reach: float = 0.0

    @classmethod
    def fitted_to(cls, sets: Iterable[PointSet], distance: Distance) -> "Calibration":
        """Each set counts alike, whatever its size. The order of sets and points has no effect."""
        points, weights = checked(sets, "sets", DEFAULT_DISTANCE).arrays()
        points = [one.astype(float) for one in points]
        pooled, owners = np.unique(np.concatenate(points), axis=0, return_inverse=True)
        shares = np.bincount(owners.ravel(), np.concatenate([one / one.sum() for one in weights]))
        # Evenly spaced steps through the sorted points. The offset avoids ties with their shares.
        steps = (np.arange(SAMPLED_POINTS) + 1 / np.pi) / SAMPLED_POINTS
        sample = pooled[np.searchsorted(shares.cumsum() / shares.sum(), steps)]
        centre = np.median(sample, 0)
        units = _units(sample - centre, pooled - centre, shares, abs(centre))
        lengths = pdist((sample - centre) / units)
        lengths = lengths[lengths > 0] if lengths.any() else np.ones(1)
        found = cls(centre.tolist(), units.tolist(), *np.quantile(lengths, [NARROW, WIDE]).tolist())
        if not isinstance(plain := found._adapted(distance), SizeCorrectedMRD):
            return found
        some = [WeightedSet(points[k], weights[k]) for k in _spread_out(points, weights)]
        correction = _correction(found.prepared(distance).each(some), plain)
        return found._replace(correction=correction, reach=REACH)

    def prepared(self, distance: Distance, summary: int | None = None) -> Prepared:
        """The distance in these units. A large set is summarised, by default with 128 points."""
        can_summarise = distance._takes_weights and len(self.units) <= MOST_SUMMARISED_DIMENSIONS
        if summary is None and can_summarise:
            summary = LARGEST_SMALL_SET
        return Prepared(self._adapted(distance), (*self.centre,), (*self.units,), summary)

    def _adapted(self, distance: Any) -> Distance:
        """The distance, with the collection's kernel in place of one that adapts to each pair."""
        if not has_rule(getattr(distance, "kernel", None)):
            return distance
        kernel = Gaussian(self.narrow, distance.kernel.scale)
        if isinstance(distance.kernel, MultiGaussian):
            variances = 1.0, (self.wide / self.narrow) ** 2
            kernel = MultiGaussian(self.narrow, distance.kernel.scale, variances=variances)
        if type(distance) is DebiasedMRD and not (distance.unbiased or distance.squared):
            return SizeCorrectedMRD(kernel, distance.penalty, self.correction, self.reach)
        return replace(distance, kernel=kernel)


def _spread_out(points: Sequence[np.ndarray], weights: Sequence[np.ndarray]) -> np.ndarray:
    """The positions of some sets of every size. Copies, which would touch, count once."""
    keys = [np.r_[len(x), w @ x / w.sum(), x.std(0)] for x, w in zip(points, weights, strict=True)]
    order = np.unique(np.array(keys, np.float32), axis=0, return_index=True)[1]
    return order[np.linspace(0, len(order) - 1, min(len(order), SAMPLED_SETS)).astype(int)]


def _correction(sets: Sequence[WeightedSet], plain: SizeCorrectedMRD) -> float:
    """The nearest sets differ by little but noise, so they show how much of it there is."""
    noise = []
    for one in sets:
        parts = one.points, one.weights
        points, weights = (torch.as_tensor(part, device="cpu")[None] for part in parts)
        noise.append(float(plain.regressions(plain.kernel(points, points), weights).noise))
    squares = pairwise(sets, plain, progress=False).square().numpy()
    ratios = squares / np.add.outer(noise, noise)
    np.fill_diagonal(ratios, 1)
    return float(np.quantile(ratios.min(1), TOUCHING))


def _units(
    sample: np.ndarray, pooled: np.ndarray, shares: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Each column's standard deviation, which a few wild values must not decide."""
    spreads = sample.clip(*np.quantile(sample, [TAIL, 1 - TAIL], axis=0)).std(0)
    # A column that is nearly always the same has only its rare values to go by.
    whole = np.sqrt(np.average(pooled**2, axis=0, weights=shares))
    spreads = np.where(spreads > ROUNDING * whole, spreads, whole)
    largest = np.maximum(sizes, spreads.max())
    return np.where(spreads > ROUNDING * largest, spreads, np.where(largest > 0, largest, 1))
