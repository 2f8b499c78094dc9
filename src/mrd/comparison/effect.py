"""How large the difference is: the energy distance, as a share of the distance between samples."""

import numpy as np
from scipy import stats
from sklearn.metrics.pairwise import euclidean_distances

from mrd.comparison import pooling
from mrd.comparison.pooling import Pool
from mrd.comparison.splits import Splits
from mrd.comparison.statistics import blocks

CONFIDENCE, RESAMPLES = 0.95, 400
REACH = 5  # An outlier counts as this many spreads from its sample's median.


def estimate(
    pool: Pool, standardise: bool, splits: Splits, random: np.random.Generator
) -> tuple[float, tuple[float, float]]:
    """1 − (the mean distance within the samples) / (that across them), and its interval.

    No row is paired with itself or its group, so the means do not depend on the number of rows.
    The interval is from a bootstrap that gives each group a random weight.
    """
    parts = blocks(splits)
    used = slice(parts[-1].stop)
    in_x, groups = splits.started_in_x[used], np.unique(splits.groups[used], return_inverse=True)[1]
    fewest = min(len(np.unique(groups[side])) for side in (in_x, ~in_x))
    if fewest < 2:
        return np.nan, (0.0, 1.0)
    weights = random.standard_exponential((1 + RESAMPLES, groups.max() + 1), dtype=np.float32)
    weights[0] = 1
    points = pool.points[splits.rows[used]]
    numbers = points[:, : pool.numbers]
    wobbles = _to_own_units(numbers, in_x, weights[:, groups], standardise)
    sums, pairs = np.zeros((2, 3, len(weights)))
    for part in parts:
        x, y = (part.start + np.flatnonzero(side[part]) for side in (in_x, ~in_x))
        for kind, (a, b) in enumerate([(x, x), (y, y), (x, y)]):
            if len(a) and len(b):
                apart = 1.0 * (groups[a, None] != groups[b])
                left, right = weights[:, groups[a]], weights[:, groups[b]]
                distances = apart * euclidean_distances(points[a], points[b])
                sums[kind] += np.einsum("sr,sr->s", left @ distances, right)
                pairs[kind] += (weighed := np.einsum("sr,sr->s", left @ apart, right))
                # Each resample has its own standard deviations. This corrects to first order.
                shortening = wobbles @ _columns_parts(numbers[a], numbers[b], distances)
                sums[kind] -= shortening * weighed / max(apart.sum(), 1)
    within_x, within_y, across = sums / np.maximum(pairs, 1e-300)
    if not across[0]:
        return 0.0, (0.0, 0.0)
    effect, *resampled = 1 - (within_x + within_y) / 2 / across
    tail = (1 - CONFIDENCE) / 2
    # A bootstrap interval over few groups is too narrow, so it is widened as Student's t would be.
    widening = stats.t.ppf(tail, fewest - 1) / stats.norm.ppf(tail) * np.sqrt(1 + 2 / (fewest - 1))
    ends = effect + widening * (np.quantile(resampled, [tail, 1 - tail]) - effect)
    effect, low, high = np.clip([effect, *ends], 0, 1).tolist()
    return effect, (min(low, effect), max(high, effect))


def _to_own_units(
    numbers: np.ndarray, in_x: np.ndarray, weights: np.ndarray, standardise: bool
) -> np.ndarray:
    """Divides the numbers, in place, by their deviation within the samples.

    The pool's spread would grow with a shift, and depend on the samples' sizes. The result is
    (resamples, columns): by what share each resample's deviation is larger.
    """
    variances = np.zeros((len(weights), numbers.shape[1]))
    for side in (in_x, ~in_x):
        median = np.median(numbers[side], axis=0)
        spreads = np.array([*map(pooling.spread, (numbers[side] - median).T)])
        reach = REACH * (spreads if standardise else spreads.max(initial=0))
        centred = (numbers[side] - median).clip(-reach, reach)
        numbers[side] = median + centred
        shares = weights[:, side] / weights[:, side].sum(1, keepdims=True)
        variances += (shares @ np.square(centred) - np.square(shares @ centred)) / 2
    if not standardise:
        return 0 * variances
    deviations = np.where(variances[0] > 1e-20, np.sqrt(abs(variances)), 1)
    numbers /= deviations[0]
    return deviations / deviations[0] - 1


def _columns_parts(a: np.ndarray, b: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """For each column, the sum over the pairs of its squared gap over their distance."""
    inverses = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 1e-3)
    squares = inverses.sum(1) @ np.square(a) + inverses.sum(0) @ np.square(b)
    return squares - 2 * (a * (inverses @ b)).sum(0)
