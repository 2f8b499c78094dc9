"""`SetDistances`: the units, the kernel and the correction for size that suit a collection."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from mrd._core.inputs import PointSet, WeightedSet
from mrd._core.options import TwoOrMore, check_fields
from mrd.distances.base import Distance
from mrd.distances.debiased import DebiasedMRD
from mrd.distances.size_corrected import SizeCorrectedMRD
from mrd.kernels import Gaussian, MultiGaussian, has_rule
from mrd.pairs import matrix
from mrd.pairs.blocks import LARGEST_SMALL_SET
from mrd.pairs.collection import checked
from mrd.pairs.summaries import Prepared

# docs/benchmarks.md says how these were chosen.
DEFAULT_DISTANCE = DebiasedMRD(MultiGaussian(), penalty=0.02, unbiased=False, squared=False)
# The kernel's two widths, as quantiles of the distances between the collection's points. The narrow
# one sees a set's fine structure. The wide one still ranks sets that lie far apart.
NARROW, WIDE = 0.05, 0.5
SAMPLED_POINTS = 1500
SAMPLED_SETS = 48
# The correction for size is raised until this share of the sets are at distance 0 from another.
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
        points = [rows.astype(float) for rows in points]
        pooled, owners = np.unique(np.concatenate(points), axis=0, return_inverse=True)
        shares = np.bincount(
            owners.ravel(), np.concatenate([masses / masses.sum() for masses in weights])
        )
        # Evenly spaced steps through the sorted points. The offset avoids ties with their shares.
        steps = (np.arange(SAMPLED_POINTS) + 1 / np.pi) / SAMPLED_POINTS
        sample = pooled[np.searchsorted(shares.cumsum() / shares.sum(), steps)]
        centre = np.median(sample, 0)
        units = _units(sample - centre, pooled - centre, shares, abs(centre))
        lengths = pdist((sample - centre) / units)
        lengths = lengths[lengths > 0] if lengths.any() else np.ones(1)
        calibration = cls(
            centre.tolist(), units.tolist(), *np.quantile(lengths, [NARROW, WIDE]).tolist()
        )
        if not isinstance(plain := calibration._adapted(distance), SizeCorrectedMRD):
            return calibration
        some = [WeightedSet(points[k], weights[k]) for k in _spread_out(points, weights)]
        correction = _correction(calibration.prepared(distance).each(some), plain)
        return calibration._replace(correction=correction, reach=REACH)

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
    """The positions of some sets of every size. Copies of a set count once."""
    keys = [np.r_[len(x), w @ x / w.sum(), x.std(0)] for x, w in zip(points, weights, strict=True)]
    order = np.unique(np.array(keys, np.float32), axis=0, return_index=True)[1]
    return order[np.linspace(0, len(order) - 1, min(len(order), SAMPLED_SETS)).astype(int)]


def _correction(sets: Sequence[WeightedSet], plain: SizeCorrectedMRD) -> float:
    """The nearest sets differ by little but noise, so they show how much of it there is."""
    noise = []
    for sample in sets:
        parts = sample.points, sample.weights
        points, weights = (torch.as_tensor(part, device="cpu")[None] for part in parts)
        noise.append(float(plain.regressions(plain.kernel(points, points), weights).noise))
    squares = matrix.pairwise(sets, plain, progress=False).square().numpy()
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


@dataclass(eq=False, repr=False)
class SetDistances(TransformerMixin, BaseEstimator):
    """Turns point sets into their distances from the fitted ones, for `metric="precomputed"`.

    Args:
        distance: None is the calibrated `DebiasedMRD` that docs/sets.md describes.
        calibrate: measure each coordinate in units of its spread over all sets, and replace a
            kernel's rule for the bandwidth by widths that suit the whole collection. In up to 64
            dimensions, a set of over 128 points is also summarised. None does so for the default
            distance alone.
        summary: an approximate mode for large sets, which measures the distances between
            summaries of that many points, such as 64. See `summarise`.

    Attributes:
        distance_: the fitted distance, which takes sets in their own units.
        sets_: the fitted sets, or their summaries.
        calibration_: the `centre` and `units` of the coordinates, and the kernel's `narrow` and
            `wide` widths; None without calibration.

    >>> sets = [[[0.0], [1.0]], [[5.0], [6.0], [7.0]]]
    >>> SetDistances().fit(sets).transform([[[6.5]], [[0.5]]]).argmin(1).tolist()
    [1, 0]
    """

    distance: Distance | None = None
    _: KW_ONLY
    calibrate: bool | None = None
    summary: TwoOrMore | None = None

    def fit(self, X: Iterable[PointSet], y: object = None) -> Self:
        """X is a list of (points, dim) arrays or `WeightedSet`s. y is ignored."""
        check_fields(self)
        calibrate = self.distance is None if self.calibrate is None else self.calibrate
        distance, sets = DEFAULT_DISTANCE if self.distance is None else self.distance, list(X)
        width = checked(sets, "X", distance).points[0].shape[1]
        self._columns = shared_columns(sets)
        self.calibration_ = Calibration.fitted_to(sets, distance) if calibrate else None
        self.distance_ = fitted = fitted_distance(distance, self.calibration_, self.summary, width)
        self.sets_ = fitted.summarised(sets) if isinstance(fitted, Prepared) else sets
        return self

    def transform(self, X: Iterable[PointSet]) -> np.ndarray:
        """A row for each of these sets, with a column for each fitted one."""
        check_is_fitted(self, "sets_")
        shared_columns(sets := list(X), self._columns)
        return self._measured(sets, self.sets_)

    def fit_transform(self, X: Iterable[PointSet], y: object = None) -> np.ndarray:
        """The square matrix, for half of the work."""
        return self.fit(X)._measured(self.sets_, None)

    @torch.no_grad()
    def _measured(self, sets: Iterable[PointSet], others: list[PointSet] | None) -> np.ndarray:
        # An unbiased estimate can fall below zero.
        return matrix.pairwise(sets, self.distance_, others).clamp_min_(0).double().cpu().numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def shared_columns(sets: Iterable[Any], first: list[Any] | None = None) -> list[Any] | None:
    """The columns of the sets that are data frames. Coordinates go by place, so all must agree."""
    for names in (list(frame.columns) for frame in sets if hasattr(frame, "columns")):
        if names != (first := first or names):
            raise ValueError(f"a set has the columns {names}, and the first had {first}")
    return first


def fitted_distance(
    distance: Distance, calibration: Calibration | None, summary: int | None, width: int
) -> Distance:
    if calibration:
        return calibration.prepared(distance, summary)
    return Prepared(distance, (0,) * width, (1,) * width, summary) if summary else distance


def pairwise(
    sets: Iterable[PointSet],
    distance: Distance | None = None,
    others: Iterable[PointSet] | None = None,
    *,
    threads: int | None = None,
    progress: bool | None = None,
) -> Tensor:
    """The matrix of distance(sets[i], others[j]), where `others` defaults to `sets`.

    The sets may differ in size. MMD and the MRDs, but for the exact and the unbiased one, take a
    compiled path for sets of up to 128 points, unless a gradient is wanted. Everything else goes
    to the distance in batches. The paths agree to 1e-6. Sets that small are quicker on the CPU,
    so for our own distances they make one trip there from a GPU. A job that will take over ten
    minutes gives a `SlowSolveWarning` after its first seconds.

    Args:
        sets: N arrays of shape (points, dim), or `WeightedSet`s.
        distance: any distance. The diagonal is distance(x, x), which for some is not 0. None is
            that of `SetDistances`, fitted to `others` or else to `sets`, and has no gradient.
        others: M more arrays, for a result of shape (N, M).
        threads: defaults to `torch.get_num_threads()`.
        progress: whether to show a bar. By default one appears on a terminal, after a second.
    """
    shared_columns(frame for side in (sets, others) if isinstance(side, Sequence) for frame in side)
    if distance is None:
        fitted = SetDistances().fit(sets if others is None else others)
        distance = fitted.distance_
        sets, others = (fitted.sets_, None) if others is None else (sets, fitted.sets_)
    return matrix.pairwise(sets, distance, others, threads=threads, progress=progress)
