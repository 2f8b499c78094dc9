"""Rows that repeat another row of their sample, exactly or nearly."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom
from sklearn.neighbors import NearestNeighbors

from mrd.comparison.pooling import without_noise
from mrd.comparison.samples import Samples

CHANCE = 0.002  # The chance of mistaking independent rows for copies.
FEWEST_REPEATED = 3  # One or two repeated rows are more likely defaults, such as all zeros.
ROOM = 10  # Copies are this many times as frequent as rows that are equal by chance.
FEWEST_CLUMPS = 8  # A sample with fewer clumps has several modes, and no copies.
LARGEST_CLUMP, JUMP, PROBES, MOST_ROWS_FOR_CLUMPS = 24, 1.4, 200, 50_000


def originals(samples: Samples) -> np.ndarray:
    """Whether each row is kept. Rows that are equal by chance, as coin tosses are, all stay."""
    is_kept = np.ones(len(samples.values), dtype=bool)
    kinds = _kinds_of_rows(samples.values)
    sides = samples.split(kinds)
    counts = np.array([np.bincount(side, minlength=kinds.max() + 1) for side in sides])
    repeated = counts[:, counts.sum(0) > 1]
    are_kept_apart = _keep_to_their_samples(repeated, samples.sizes)
    pieces = zip(sides, counts, samples.split(samples.values), samples.split(is_kept), strict=True)
    for side, own, values, kept in pieces:
        times, distinct, twins = _common_factor(own), np.sum(own > 0), np.sum(own > 1)
        # Among so many possible rows, chance would make far fewer of them equal.
        needed = ROOM * distinct**2 / max(twins, 1)
        if are_kept_apart and twins and _has_room(values, samples.is_category, needed):
            # A row that is far commoner than the other repeated ones may be the difference itself,
            # so every row is thinned by the same factor.
            times = int(np.quantile(own[own > 1], 0.95, method="lower"))
        if times > 1:
            order = np.argsort(side, kind="stable")
            turns = np.arange(len(side)) - (np.cumsum(own) - own)[side[order]]
            kept[order] = turns < np.ceil(own / times)[side[order]]
    return is_kept


def _kinds_of_rows(values: np.ndarray) -> np.ndarray:
    """A number for each row, which equal rows share."""
    rows = np.ascontiguousarray(without_noise(values.T).T) + 0.0  # The sum turns −0 into 0.
    rows[np.isnan(rows)] = np.inf
    return np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_inverse=True)[1]


def _keep_to_their_samples(counts: np.ndarray, sizes: tuple[int, int]) -> bool:
    """Whether more of these sets of rows lie within one sample than chance would put there."""
    pure, share, totals = (counts == 0).any(0).sum(), sizes[0] / sum(sizes), counts.sum(0)
    if pure < FEWEST_REPEATED:
        return False
    by_chance = np.mean(share**totals + (1 - share) ** totals)
    return bool(binom.sf(pure - 1, len(totals), by_chance) < CHANCE)


def _has_room(sample: np.ndarray, are_categories: np.ndarray, rows: float) -> bool:
    """Whether the columns' values could form so many different rows."""
    room = 1.0
    for values, is_category in zip(sample.T, are_categories, strict=True):
        distinct, counts = np.unique(values[~np.isnan(values)] / 2, return_counts=True)
        possible = max(1, counts.sum()) ** 2 / max(1, np.square(counts).sum())
        if len(distinct) > 2 and not is_category:
            possible = max(
                possible, np.ptp(np.quantile(distinct, [0.1, 0.9])) / min(np.diff(distinct))
            )
        if (room := room * possible) > rows:
            return True
    return False


def _common_factor(counts: np.ndarray) -> int:
    """How often a whole sample was repeated. A design of a few equal groups does not count."""
    counts = counts[counts > 0]
    is_telling = len(counts) >= 10 and len(np.unique(counts)) >= 5
    return int(np.gcd.reduce(counts)) if is_telling else 1


def clumps(points: np.ndarray, sizes: tuple[int, int]) -> np.ndarray | None:
    """Each row's clump, if the rows form small clumps of one sample each, strewn among the other's.

    Repeated measurements and augmented images look like that. Samples from different regions do
    not, since there the next clump is of the same sample too.
    """
    count, is_x = len(points), np.arange(len(points)) < sizes[0]
    if not (points.size and LARGEST_CLUMP < count <= MOST_ROWS_FOR_CLUMPS):
        return None
    search = NearestNeighbors(n_neighbors=LARGEST_CLUMP + 1).fit(points)
    # A few rows are tried first, as the search for all takes quadratic time in many dimensions.
    for rows in (np.arange(0, count, max(1, count // PROBES)), np.arange(count)):
        distances, nearest = (array[:, 1:] for array in search.kneighbors(points[rows]))
        is_tied = distances[:, 0] <= 1e-6
        jumps = distances[:, 1:] / distances[:, :-1].clip(np.median(distances[:, 0]) + 1e-6)
        mates = np.where((jumps.max(1) > JUMP) & ~is_tied, jumps.argmax(1) + 1, 0)
        is_mate = np.arange(LARGEST_CLUMP) < mates[:, None]
        is_own = is_x[nearest] == is_x[rows, None]
        is_in_clump = (mates > 0) & (is_own | ~is_mate).all(1)
        if is_in_clump.mean() < 0.4 or is_own[:, 0].mean() < 0.75:
            return None
    by_chance = (sizes[0] ** 2 + sizes[1] ** 2) / count**2
    if is_own[rows, mates][is_in_clump].mean() > (1 + by_chance) / 2:
        return None
    # Two clumps that nearly touch show no jump in distance, so one common radius links rows too.
    links = distances <= np.quantile(distances[rows, mates - 1][is_in_clump], 0.85)
    links |= is_mate & is_in_clump[:, None]
    graph = coo_array((links[links], (links.nonzero()[0], nearest[links])), (count, count))
    labels = connected_components(graph, directed=False)[1]
    if min(len(np.unique(labels[side])) for side in (is_x, ~is_x)) < FEWEST_CLUMPS:
        return None
    if np.mean(np.bincount(labels)[labels] == mates + 1) < 0.25:  # Rows along a curve form chains.
        return None
    # Purity is judged on nearest neighbours, which were chosen without regard to the samples.
    own_neighbours, pairs = is_own[:, 0].sum() // 2, count // 2
    return labels if binom.sf(own_neighbours - 1, pairs, by_chance) < CHANCE / 10 else None
