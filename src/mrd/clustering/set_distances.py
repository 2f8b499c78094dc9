"""`SetDistances`, and the `pairwise` that takes it for a default."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from mrd._core.inputs import PointSet
from mrd._core.options import check_count, check_flag
from mrd.clustering.calibration import DEFAULT_DISTANCE, Calibration
from mrd.distances.base import Distance
from mrd.pairs import matrix
from mrd.pairs.collection import checked
from mrd.pairs.prepared import Prepared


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

    def __init__(
        self,
        distance: Distance | None = None,
        *,
        calibrate: bool | None = None,
        summary: int | None = None,
    ) -> None:
        self.distance = distance
        self.calibrate = calibrate
        self.summary = summary

    def fit(self, X: Iterable[PointSet], y: object = None) -> Self:
        """X is a list of (points, dim) arrays or `WeightedSet`s. y is ignored."""
        if self.summary is not None:
            check_count(self.summary, "summary", least=2)
        calibrate = self.distance is None if self.calibrate is None else self.calibrate
        check_flag(calibrate, "calibrate")
        distance, sets = DEFAULT_DISTANCE if self.distance is None else self.distance, list(X)
        width = checked(sets, "X", distance).points[0].shape[1]
        self._columns = next((list(one.columns) for one in sets if hasattr(one, "columns")), None)
        self._alike(sets)
        self.calibration_ = Calibration.fitted_to(sets, distance) if calibrate else None
        self.distance_ = fitted = fitted_distance(distance, self.calibration_, self.summary, width)
        self.sets_ = fitted.summarised(sets) if isinstance(fitted, Prepared) else sets
        return self

    def transform(self, X: Iterable[PointSet]) -> np.ndarray:
        """A row for each of these sets, with a column for each fitted one."""
        check_is_fitted(self, "sets_")
        return self._measured(self._alike(X), self.sets_)

    def fit_transform(self, X: Iterable[PointSet], y: object = None) -> np.ndarray:
        """The square matrix, for half of the work."""
        return self.fit(X)._measured(self.sets_, None)

    def _alike(self, sets: Iterable[Any]) -> list[PointSet]:
        sets = list(sets)
        for names in (list(one.columns) for one in sets if hasattr(one, "columns")):
            if self._columns not in (None, names):
                raise ValueError(
                    f"a set has the columns {names}, and the first had {self._columns}"
                )
        return sets

    @torch.no_grad()
    def _measured(self, sets: Iterable[PointSet], others: list[PointSet] | None) -> np.ndarray:
        # An unbiased estimate can fall below zero.
        return matrix.pairwise(sets, self.distance_, others).clamp_min_(0).double().cpu().numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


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
    if distance is None:
        fitted = SetDistances().fit(sets if others is None else others)
        distance = fitted.distance_
        sets, others = (fitted.sets_, None) if others is None else (sets, fitted.sets_)
    return matrix.pairwise(sets, distance, others, threads=threads, progress=progress)
