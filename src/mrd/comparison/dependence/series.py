"""Rows that resemble the rows before them, as in a time series, and how far that reaches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import ndtri
from scipy.stats import chi2, rankdata
from sklearn.tree import DecisionTreeRegressor

from mrd.comparison.pooling import Pool
from mrd.comparison.samples import Samples

CHANCE = 0.01  # of taking independent rows for a series, at most
WINDOWS = (1, 4, 16, 64)  # A row is held against the mean of this many before it.
NEGLIGIBLE = 0.03  # Correlations whose sum is below this hardly move a p-value.
FAINT = 0.1  # This is the correlation that may be left between two stretches.
MOST_ROWS, MOST_ENTRIES = 50_000, 2_000_000  # The search looks at no more of a sample.
MOST_PARTS = 4  # A sample may be put together from this many parts without being a series.
FEWEST_STRETCHES = 12  # Stretches are shortened, as far as they can be, to make this many.


class Memory(NamedTuple):
    gap: int  # This many rows must lie between two for them to be unrelated.
    in_step: bool  # Both samples go through the same changes, as two years' seasons do.


def memory(samples: Samples, pool: Pool, order: np.ndarray) -> Memory | None:
    """The autocorrelation of the rows in this order, or None if there is none.

    Independent rows that were sorted, or joined from a few files, do not count as a series.
    """
    share = min(1, MOST_ROWS / max(samples.sizes))
    rows = [side[: max(1, int(share * len(side)))] for side in samples.split(order)]
    most = max(40, MOST_ENTRIES // max(map(len, rows)))
    chosen = np.random.default_rng(0).permutation(pool.points.shape[1])[:most]
    sides = [_scores(pool.points[np.ix_(side, chosen)]) for side in rows]
    if not (is_serial := _are_serial(sides)).any():
        return None
    in_step = _are_in_step(*(side[:, is_serial] for side in sides))
    owners = np.tile(pool.owners[chosen], 2)
    sides = [
        _unsorted(scores, owners, samples.values[side], samples.is_category)
        for scores, side in zip(sides, rows, strict=True)
    ]
    if in_step:  # A trend that both samples share is no difference, so it is subtracted.
        x, y = (side[_evenly(len(side), min(map(len, rows)))] for side in sides)
        sides = [(x - y - (x - y).mean(0)) / np.sqrt(2)]
    is_serial = _are_serial(sides)
    if not (is_serial.any() and _are_serial([*map(_within_parts, sides)]).any()):
        return None
    serial = [side[:, is_serial] for side in sides]
    gap = _reach(serial)
    if in_step:
        # If sums of the differences vary no more than independent rows' do, no alarm is false.
        sums, freedom = np.cumsum(serial[0], axis=0), len(serial[0]) / gap
        by_chance = chi2.isf(0.05 / sums.shape[1], freedom) / freedom
        if (sums[gap:] - sums[:-gap]).var(0).max() / gap < min(by_chance, 3):
            return None
    return Memory(gap, in_step)


def _evenly(count: int, kept: int) -> np.ndarray:
    return np.arange(kept) * count // kept


def _scores(points: np.ndarray) -> np.ndarray:
    """Each column's ranks, and their distance from the middle, which shows a varying spread."""
    ranks = rankdata(points, axis=0) - (len(points) + 1) / 2
    scores = np.hstack([ranks, abs(ranks)])
    deviations = scores.std(0)
    return (scores - scores.mean(0)) / np.where(deviations > 1e-8, deviations, np.inf)


def _are_serial(sides: Sequence[np.ndarray]) -> np.ndarray:
    """For each score, whether the rows before a row foretell it, in either sample."""
    width, longest = sides[0].shape[1], max(map(len, sides))
    windows = [window for window in WINDOWS if window == 1 or 25 * window <= longest]
    alone, together = np.zeros(width, dtype=bool), False
    chance = CHANCE / 2 / len(windows) / 3
    for window in windows:
        products = []
        for side in sides:
            before = np.cumsum(np.pad(side, [(1, 0), (0, 0)]), axis=0)
            products.append(side[window:] * (before[window:-1] - before[: -window - 1]))
        for some in (*products, np.vstack(products)):
            alone |= _exceeds_chance(some, chance / width, NEGLIGIBLE)
            total = some.mean(1, keepdims=True)
            together |= bool(_exceeds_chance(total, chance, NEGLIGIBLE / 2)[0])
    return alone if alone.any() else np.full(width, together)


def _exceeds_chance(products: np.ndarray, chance: float, least: float) -> np.ndarray:
    """Each sum is measured by its own terms, so that a rare flag or an outlier cannot carry it."""
    sums, noise = products.sum(0), np.sqrt(np.square(products).sum(0))
    return (sums > -ndtri(chance) * noise) & (sums > least * len(products))


def _unsorted(
    scores: np.ndarray, owners: np.ndarray, values: np.ndarray, is_category: np.ndarray
) -> np.ndarray:
    """The scores, less what follows from the columns that the sample is sorted by."""
    with np.errstate(over="ignore"):
        steps = np.diff(values, axis=0)
    rises, falls = (steps > 0).sum(0), (steps < 0).sum(0)
    # In a table sorted by town and then by age, the age falls only where the town changes.
    is_key = np.minimum(rises, falls) < np.maximum(rises, falls) / 8
    for place in np.flatnonzero(is_category):
        is_key[place] |= 0 < rises[place] + falls[place] < len(np.unique(values[:, place]))
    scores = scores * ~is_key[owners]
    is_key &= ~np.isclose(steps, steps[:1]).all(0)  # Equal steps are times, and no sort key.
    if not is_key.any():
        return scores
    keys = rankdata(np.nan_to_num(values[:, is_key]), axis=0)
    tree = DecisionTreeRegressor(min_samples_leaf=int(np.sqrt(len(keys))), random_state=0)
    rest = scores - tree.fit(keys, scores).predict(keys)
    return rest * (rest.var(0) > 0.1)


def _are_in_step(x: np.ndarray, y: np.ndarray) -> bool:
    pieces = min(32, len(x) // 4, len(y) // 4)
    if pieces < 8:
        return False
    a, b = (np.ravel([piece.mean(0) for piece in np.array_split(side, pieces)]) for side in (x, y))
    return bool(a @ b > 0.6 * np.linalg.norm(a) * np.linalg.norm(b))


def _within_parts(scores: np.ndarray) -> np.ndarray:
    """The scores, less the means of the parts between the clearest breaks."""
    count, width = scores.shape
    clear_gain = 14 + width + 4 * np.sqrt(2 * width)  # Chance gives about `width`.
    tree = DecisionTreeRegressor(
        max_leaf_nodes=MOST_PARTS, min_impurity_decrease=clear_gain / count / width, random_state=0
    )
    places = np.arange(count)[:, None]
    return scores - tree.fit(places, scores).predict(places)


def _reach(sides: Sequence[np.ndarray]) -> int:
    """The lag by which the autocorrelations have died away."""
    lengths = [*map(len, sides)]
    size = next_fast_len(2 * max(lengths))
    spectrum = sum(np.square(abs(rfft(side, size, axis=0))).sum(1) for side in sides)
    covariances = irfft(spectrum, size)[: max(lengths)]
    sums = np.cumsum(np.append(0, covariances[1:])) / covariances[0]
    # The sum of the autocorrelations has converged where four times as many lags add only noise.
    lags = 1
    while 4 * lags < len(sums) and (
        sums[lags : 4 * lags + 1].max() > 1.1 * sums[lags] + 2 * np.sqrt(lags / sum(lengths))
    ):
        lags += 1 + lags // 4
    settled = int(np.argmax(sums[: 2 * lags + 1] >= 0.95 * sums[: 2 * lags + 1].max()))
    # Subtracting a short series' own mean biases its autocorrelations towards 0. At lag 1 that bias
    # is known (Kendall 1954), so the corrected first lag gives a second estimate.
    rows = np.vstack(sides)
    first = np.quantile((rows[1:] * rows[:-1]).sum(0) / np.square(rows).sum(0).clip(1e-9), 0.8)
    first = np.clip(first + (1 + 4 * first) / np.mean(lengths), 1e-3, 1 - 1e-6)
    # A kernel adds up the autocorrelation of all columns, so with more columns each must have
    # decayed further. The result is the lag at which a first-order autoregression gets that far.
    faded = np.log(FAINT / (1 + np.log(sides[0].shape[1]) / 3)) / np.log(first)
    return int(max(1, settled, min(faded, max(lengths) // 4)))


def stretches(sizes: tuple[int, int], memory: Memory) -> tuple[np.ndarray, int]:
    """Each row's stretch, or −1 in the gaps between them; and the length of a stretch.

    Samples that are in step share their stretches, which makes those pairs.
    """
    gap, shortest = memory.gap, min(sizes)
    length = int(np.clip((shortest + gap) // FEWEST_STRETCHES - gap, 1 + gap // 4, 4 * gap))
    sides = []
    for side, size in enumerate(sizes):
        rows = _evenly(size, shortest if memory.in_step else size)
        numbers, within = np.divmod(np.arange(len(rows)), length + gap)
        sides.append(np.full(size, -1))
        sides[-1][rows[within < length]] = 2 * numbers[within < length] + side * (
            not memory.in_step
        )
    return np.concatenate(sides), length
