"""Both samples as points in one space. No choice here knows which sample a row came from."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from mrd.comparison.samples import Samples

# This quantile of |z| is 1.28 for a standard normal z.
QUANTILE, OF_NORMAL = 0.8, 1.2816
# Values are clipped at this many deviations, beyond which their squares would lose digits.
FARTHEST = 1e4
ROWS_FOR_BANDWIDTH = 1000
MOST_FLAGS, SIGNS = 20, 16
# The relative gaps that arithmetic in float64, and storage in float32, leave between equal numbers.
NOISE_64, NOISE_32 = 1e-12, 1.2e-7
RESIDUE_BITS = 6  # Even bfloat16, the coarsest type in use, has eight.


class Pool(NamedTuple):
    points: np.ndarray
    owners: np.ndarray  # The samples' column that each coordinate comes from.
    numbers: int  # This many coordinates come first and are numbers. The others mark categories.


def pooled(samples: Samples, standardise: bool) -> Pool:
    """A gap among numbers becomes their median, and is marked in a coordinate of its own."""
    numeric = np.flatnonzero(~samples.is_category)
    points, owners = [scaled(samples.values[:, numeric], standardise)], [*numeric]
    for place, is_category in enumerate(samples.is_category):
        values = samples.values[:, place]
        if is_category or np.isnan(values).any():
            marks = _marks(values) if is_category else np.isnan(values)[:, None]
            points.append(OF_NORMAL * marks)  # as far apart as a column of 0 and 1 would be
            owners += [place] * marks.shape[1]
    joined = np.hstack(points) if len(points) > 1 else points[0]
    return Pool(joined, np.array(owners), len(numeric))


def _marks(codes: np.ndarray) -> np.ndarray:
    """A flag for each common value. The others get random signs, which set them as far apart."""
    _, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    common = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else MOST_FLAGS]
    flags = places[:, None] == common
    if len(counts) <= MOST_FLAGS:
        return flags
    signs = np.random.default_rng(0).choice([-1, 1], (len(counts), SIGNS)) / np.sqrt(SIGNS)
    signs[common] = 0
    return np.hstack([flags, signs[places]])


def scaled(values: np.ndarray, standardise: bool) -> np.ndarray:
    """The numbers centred, in units of each column's spread or else of their largest."""
    points = np.array(values, dtype=float, order="C")
    if not points.size:
        return points
    spreads = np.empty(points.shape[1])
    for part in gen_batches(len(spreads), 16):
        columns = without_noise(points[:, part].T) / 4  # so that no difference overflows
        median = np.nanmedian if np.isnan(columns).any() else np.median
        columns = np.nan_to_num(columns - median(columns, axis=1, keepdims=True))
        points[:, part], spreads[part] = columns.T, [*map(spread, columns)]
    units = spreads if standardise else spreads.max()
    with np.errstate(over="ignore"):
        points /= np.where(units > 0, units, 1)
    return points.clip(-FARTHEST, FARTHEST, out=points)


def without_noise(columns: np.ndarray) -> np.ndarray:
    """In each row of this array, numbers that differ only in their last digits become one."""
    columns = np.array(columns, order="C")
    # Where equal numbers should cancel, rounding leaves a small multiple of a tiny power of 2.
    are_tiny = (abs(columns) < 1e-8) & (columns != 0)
    for place in np.flatnonzero(are_tiny.any(1)):
        digits, _ = np.frexp(columns[place, are_tiny[place]])
        if np.mean(digits * 2**RESIDUE_BITS % 1 == 0) > 0.75:
            columns[place, are_tiny[place]] = 0
    rising = np.sort(columns, axis=1) / 2
    gaps, sizes = np.diff(rising), abs(rising[:, 1:])
    for place in np.flatnonzero(((gaps > 0) & (gaps <= NOISE_32 * sizes)).any(1)):
        distinct, places = np.unique(columns[place], return_inverse=True)
        steps, size = np.diff(distinct / 2), abs(distinct[1:] / 2)
        around = np.pad(steps, 1, constant_values=np.inf)
        # Many close values in a row are a fine measurement far from 0, and no rounding.
        is_lone = steps < np.fmin(around[:-2], around[2:]) / 1000
        is_noise = steps <= size * np.where(is_lone, NOISE_32, NOISE_64)
        is_noise &= (distinct[1:] % 1 != 0) | (distinct[:-1] % 1 != 0)
        firsts = np.where(np.append(False, is_noise), 0, np.arange(len(distinct)))
        columns[place] = distinct[np.maximum.accumulate(firsts)][places]
    return columns


def spread(centred: np.ndarray) -> float:
    """The deviation of a normal column. Outliers do not widen it, and ties do not narrow it."""
    sizes = abs(centred[centred != 0])
    if not len(sizes):
        return 0.0
    place = int(QUANTILE * (len(sizes) - 1))
    return float(np.partition(sizes, place)[place]) / OF_NORMAL


def bandwidth(points: np.ndarray, shuffled: np.ndarray) -> float:
    """The median distance between the first of these rows that differ, or 1 if none do."""
    chosen = points[shuffled[:ROWS_FOR_BANDWIDTH]]
    distances = pdist(chosen)
    median = np.median(distances[distances > 0]) if distances.any() else 1.0
    # Below this, the rounding of a squared distance would spoil the kernel.
    return float(max(median, 1e-5 * row_norms(points).max()))
