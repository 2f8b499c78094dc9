"""Where two samples differ: scores for their columns and for their rows.

A column's score is a z-score over one that chance seldom reaches among all those of its kind.
"""

import numpy as np
from scipy.special import ndtri, rel_entr
from scipy.stats import rankdata
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from mrd.comparison.pooling import Pool
from mrd.comparison.samples import Samples
from mrd.comparison.statistics import gaussian

ALONE = -1
CUTS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99)
MOST_ENTRIES = 4_000_000  # of a sample; a larger one is subsampled
MOST_COLUMNS_FOR_RELATIONS = 2048

Pair = tuple[np.ndarray, np.ndarray]  # x's and y's
PENALTY = 0.1
MOST_SOURCES = 1000


def of_columns(samples: Samples, pool: Pool, random: np.random.Generator) -> Pair:
    """Each column's score and partner. One with several coordinates takes their top score."""
    x, y = samples.split(pool.points)
    scores, others = of_coordinates(x, y, random)
    order = np.argsort(-scores, kind="stable")
    best = order[np.unique(pool.owners[order], return_index=True)[1]]
    scores, others = scores[best], others[best]
    is_alone = (others == ALONE) | (pool.owners[others] == pool.owners[best])
    partners = np.where(is_alone, ALONE, pool.owners[others])
    for place in np.flatnonzero(samples.is_category):
        score = _of_shares(samples.values[:, place], samples.sizes) / _chance(len(scores))
        if score > scores[place]:
            scores[place], partners[place] = score, ALONE
    return scores, partners


def _of_shares(codes: np.ndarray, sizes: tuple[int, int]) -> float:
    """A category's χ² as a z-score. A value with few rows adds less noise than is usual."""
    _, places, totals = np.unique(codes, return_inverse=True, return_counts=True)
    share = sizes[0] / sum(sizes)
    in_x, variance = np.bincount(places[: sizes[0]], minlength=len(totals)), share * (1 - share)
    if len(totals) < 2:
        return 0.0
    value = (np.square(in_x - share * totals) / totals).sum() / variance
    mean = (len(totals) - 1) * len(codes) / (len(codes) - 1)
    freedom = mean**2 / max(1, (1 + (0.5 / variance - 3) / totals).sum() - 1)
    # The cube root of a χ² is nearly normal (Wilson and Hilferty 1931).
    return max(0, (np.cbrt(value / mean) - 1 + 2 / 9 / freedom) / np.sqrt(2 / 9 / freedom))


def of_coordinates(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> Pair:
    """Each column's score, and the other column of the relation that gave it, or ALONE."""
    columns = x.shape[1]
    most = max(1000, MOST_ENTRIES // columns)
    x, y = (side[random.permutation(len(side))[:most]] for side in (x, y))
    alone = _by_itself(x, y) / _chance(columns * (len(CUTS) + 2))
    if not 1 < columns <= MOST_COLUMNS_FOR_RELATIONS:
        return alone, np.full(columns, ALONE)
    related = _relations(x, y) / _chance(2 * columns * (columns - 1))
    best = related.max(1)
    return np.maximum(alone, best), np.where(best > alone, related.argmax(1), ALONE)


def _chance(count: int) -> float:
    """The size that any of so many normal z-scores passes once in fifty times at most."""
    return -ndtri(0.01 / count)


def _ranks(points: np.ndarray) -> np.ndarray:
    return (rankdata(points, axis=0) - 0.5) / len(points)


def _by_itself(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """In its centre, its spread, or the share of its values above some quantile."""
    sizes, ranks = (len(x), len(y)), _ranks(np.concatenate([x, y]))
    z_scores = []
    for feature in _trend_and_bend(ranks):
        a, b = np.split(feature, sizes[:1])
        z_scores.append(_z((a.mean(0), b.mean(0)), ((a * a).mean(0), (b * b).mean(0)), sizes))
    for cut in CUTS:
        # From the likelihood ratio, which unlike a normal approximation bears small counts.
        pool, *sides = (above.mean(0) for above in (ranks > cut, *np.split(ranks > cut, sizes[:1])))
        surprises = (rel_entr(side, pool) + rel_entr(1 - side, 1 - pool) for side in sides)
        z_scores.append(np.sqrt(2 * abs(np.dot(sizes, [*surprises]))))
    return np.max(z_scores, axis=0)


def _relations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Ranks are taken within each sample, so that a column that only moved drags no other along."""
    of_x, of_y = _trend_and_bend(_ranks(x)), _trend_and_bend(_ranks(y))
    z_scores = np.zeros((x.shape[1], x.shape[1]))
    for i, j in [(0, 0), (0, 1), (1, 1)]:
        sides = [(scores[i], scores[j]) for scores in (of_x, of_y)]
        means, squares = (
            tuple((a**power).T @ b**power / len(a) for a, b in sides) for power in (1, 2)
        )
        varies = [np.logical_and(of_x[k].any(0), of_y[k].any(0)) * 1.0 for k in (i, j)]
        z_scores = np.maximum(z_scores, _z(means, squares, (len(x), len(y))) * np.outer(*varies))
    np.fill_diagonal(z_scores, 0)
    return np.maximum(z_scores, z_scores.T)


def _trend_and_bend(ranks: np.ndarray) -> Pair:
    """Normal scores and their squares, orthonormal in each column. With too few values, 0."""
    trend = _unit(ndtri(ranks))
    bend = np.square(trend)
    return trend, _unit(bend - trend * (bend * trend).mean(0))


def _unit(values: np.ndarray) -> np.ndarray:
    deviations = values.std(0)
    return (values - values.mean(0)) / np.where(deviations > 1e-8, deviations, np.inf)


def _z(
    means: tuple[np.ndarray, ...], squares: tuple[np.ndarray, ...], sizes: tuple[int, int]
) -> np.ndarray:
    """Of the gap between two means. Of the pooled and Welch's errors, the larger is the safer."""
    (n, m), gap = sizes, means[0] - means[1]
    a, b = (square - np.square(mean) for mean, square in zip(means, squares, strict=True))
    pooled = a / m + b / n + np.square(gap) / (n + m)
    return abs(gap) / np.sqrt(np.maximum(pooled, a / n + b / m).clip(1e-12))


def of_rows(
    targets: np.ndarray, sources: np.ndarray, bandwidth: float, random: np.random.Generator
) -> np.ndarray:
    """Each target's term of the squared simplified MRD: 0 is explained, and 1 not at all."""
    sources = sources[random.permutation(len(sources))[:MOST_SOURCES]]
    values, vectors = np.linalg.eigh(
        gaussian(euclidean_distances(sources, squared=True), bandwidth)
    )
    vectors *= np.sqrt(values + 2 * PENALTY) / (values + PENALTY)
    explained = np.empty(len(targets))
    for part in gen_batches(len(targets), MOST_SOURCES):
        cross = gaussian(euclidean_distances(targets[part], sources, squared=True), bandwidth)
        explained[part] = np.square(cross @ vectors).sum(1)
    return (1 - explained).clip(0, 1)
