"""The statistics of every split, and one p-value from them. Large values speak for a difference.

Ours are sums over pairs of rows, or over rows, so all splits together take one matrix product.
Every step treats the observed split like the permuted ones. If the samples are alike, it is then
as likely as any to come first, which makes the p-value valid at every size.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.linalg import cholesky
from scipy.linalg.lapack import dpotri
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import gen_batches, gen_even_slices

from mrd.comparison.splits import BLOCK_ROWS, Splits

OwnDistance = Callable[[torch.Tensor, torch.Tensor], Any]

MOST_BLOCKS = 20
FREQUENCIES, NEIGHBOURS = 256, 5
PROBES = 300  # rows whose neighbours are looked up
COLUMN_LIMIT = 4  # spreads from the median
ROUNDING = 1e-9


class Statistic(NamedTuple):
    name: str
    share: float  # of the test's level, relative to the others
    values: np.ndarray  # for each split


class OfPairs(NamedTuple):
    name: str
    share: float
    width: float  # of the Gaussian kernel, in median distances
    penalty: float | None = None  # of MRD's ridge regression
    sharpened: bool = False  # Half of a kernel twice as wide is taken away.


# Chosen on the development cases of `make power`.
FAMILIES = {
    "mmd": (
        OfPairs("wide MMD", 4, 2),
        OfPairs("medium MMD", 1, 0.5),
        OfPairs("narrow MMD", 1, 0.25),
    ),
    "mrd": (OfPairs("coarse MRD", 2, 4, 0.1), OfPairs("close MRD", 1, 1, 0.001)),
}
# The largest shares of the fine kernels. The first is 1/8 wide, and each is half the one before.
FINE_SHARES = (12, 3, 1, 1, 1, 1)


def fine_kinds(points: np.ndarray, bandwidth: float, splits: Splits) -> list[OfPairs]:
    """Ever narrower kernels, down to the distance between neighbouring rows.

    In many dimensions a row's neighbours are hardly nearer than any row, so there are none. A
    kernel that reaches few rows has little power, and gets a small share.
    """
    part = blocks(splits)[0]
    one_of_each_group = np.sort(np.unique(splits.groups[part], return_index=True)[1])
    rows = points[splits.rows[one_of_each_group]]
    squares = euclidean_distances(rows[:PROBES], rows, squared=True) / bandwidth**2
    squares[squares < 1e-6] = np.inf  # Ties do not count.
    spacing = np.sqrt(np.median(np.sort(squares, axis=1)[:, :2].max(1)))
    kinds = []
    for step, most in enumerate(FINE_SHARES):
        if (reach := (width := 2.0 ** (-3 - step)) / spacing) >= 0.5:
            share = min(most, max(2, 1.5 * reach**2))
            kinds.append(OfPairs(f"fine MMD 1/{1 / width:.0f}", share, width, sharpened=True))
    return kinds


def blocks(splits: Splits) -> list[slice]:
    """The rows are shuffled, so each block is a random subsample of the pool."""
    rows = min(len(splits.rows), MOST_BLOCKS * BLOCK_ROWS)
    return [*gen_even_slices(rows, -(-rows // BLOCK_ROWS))]


def of_families(
    names: Sequence[str], points: np.ndarray, bandwidth: float, splits: Splits
) -> Iterator[Statistic]:
    kinds = [kind for name in names for kind in FAMILIES[name]]
    if "mmd" in names:
        kinds += fine_kinds(points, bandwidth, splits)
    if kinds:
        by_block = [_of_block(kinds, points, bandwidth, splits, part) for part in blocks(splits)]
        for kind, values in zip(kinds, np.mean(by_block, axis=0), strict=True):
            yield Statistic(kind.name, kind.share, values)
    if "mmd" in names:
        yield Statistic("single-column MMD", 1, _largest_column(points, splits))
    if "mmd" in names and len(splits.rows) > BLOCK_ROWS:  # blocks leave most pairs out
        frequencies = (
            np.random.default_rng(0).normal(size=(points.shape[1], FREQUENCIES)) / bandwidth
        )
        gaps, _ = _mean_gaps(partial(_fourier, frequencies), points, splits)
        yield Statistic("MMD on shared features", 4, np.square(gaps).sum(1))
        if any(kind.sharpened for kind in kinds):
            yield Statistic("nearest neighbours", 4, _of_neighbours(points, splits))


def gaussian(squares: np.ndarray, bandwidth: float) -> np.ndarray:
    # The floor keeps subnormal numbers, which are slow, out of the products that follow.
    return np.exp(np.maximum(squares / (-2 * bandwidth**2), -100))


def withholding_costs(gram: np.ndarray, penalty: float) -> np.ndarray:
    """(i, j): how much worse the ridge regression of row i on all the others gets without row j.

    The simplified MRD regresses each row on the other sample, so it withholds the row's own. To
    first order in the rows withheld, its objective is a constant plus these costs over all pairs
    within a sample. They follow from one inverse, by the formula for deleting a row and a column.
    """
    upper, _ = dpotri(cholesky(gram + penalty * np.eye(len(gram)), check_finite=False))
    precision = upper + np.triu(upper, 1).T
    own = precision.diagonal()[:, None]
    shared = np.square(precision) / own / own.T
    np.fill_diagonal(shared, 0)
    return shared / (1 - shared) / own


def _of_block(
    kinds: Sequence[OfPairs], points: np.ndarray, bandwidth: float, splits: Splits, part: slice
) -> list[np.ndarray]:
    squares = euclidean_distances(points[splits.rows[part]], squared=True)
    in_x, groups = splits.in_x(part).astype(float), splits.groups[part]
    # A few duplicated rows would dominate a narrow kernel's sum, so such pairs are left out.
    is_twin = squares < 1e-10 * bandwidth**2
    is_stray = np.isin(is_twin.sum(1), (2, 3))
    is_twin &= is_stray & is_stray[:, None] & (is_stray.mean() < 0.5)
    apart = ((groups[:, None] != groups) & ~is_twin).astype(float)
    pairs = np.maximum(_sums_by_side(apart, in_x), 1)
    by_kind = []
    for kind in kinds:
        matrix = gaussian(squares, kind.width * bandwidth)
        if kind.penalty is not None:
            costs = withholding_costs(matrix, kind.penalty)
            matrix = (costs + costs.T) / 2
        if kind.sharpened:  # The wider kernels look at coarse structure already.
            wider = gaussian(squares, 2 * kind.width * bandwidth)
            matrix = matrix / matrix.mean() - wider / wider.mean() / 2
        matrix *= apart
        size = abs(matrix).max()
        # After centring, a split with no pairs within one sample gets the average for that term.
        matrix -= apart * (matrix.sum() / max(apart.sum(), 1))
        within_x, within_y, across = _sums_by_side(matrix, in_x) / pairs
        values = within_x + within_y - 2 * across
        by_kind.append(values * (abs(values) > 1e-10 * size))  # anything less is rounding
    return by_kind


def _of_neighbours(points: np.ndarray, splits: Splits) -> np.ndarray:
    """How much oftener a row's nearest neighbours are of its own sample (Schilling 1986)."""
    used = slice(blocks(splits)[-1].stop)
    graph = kneighbors_graph(points[splits.rows[used]], NEIGHBOURS, mode="distance").tocoo()
    groups = splits.groups[used]
    graph.data = 1.0 * ((graph.data > 1e-6) & (groups[graph.row] != groups[graph.col]))
    links, values = csr_array(graph + graph.T), []
    for some in gen_batches(len(splits.moved), 100):
        in_x = splits._replace(moved=splits.moved[some]).in_x(used).astype(float)
        centred = in_x - in_x.mean(1, keepdims=True)
        values.append(np.einsum("sr,sr->s", centred @ links, centred) / centred.var(1).clip(1e-12))
    return np.concatenate(values)


def _sums_by_side(matrix: np.ndarray, in_x: np.ndarray) -> np.ndarray:
    """(3, splits): a symmetric matrix's sums over x × x, y × y and x × y."""
    within_x = np.einsum("sr,sr->s", in_x @ matrix, in_x)
    from_x = in_x @ matrix.sum(1)
    return np.array([within_x, matrix.sum() - 2 * from_x + within_x, from_x - within_x])


def _largest_column(points: np.ndarray, splits: Splits) -> np.ndarray:
    """The largest shift in any column's mean, which a distance over many columns would miss."""
    gaps, variances = _mean_gaps(
        lambda rows: rows.clip(-COLUMN_LIMIT, COLUMN_LIMIT), points, splits
    )
    return (np.square(gaps) / np.where(variances > 0, variances, np.inf)).max(1)


def _fourier(frequencies: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Random features of the Gaussian kernel (Rahimi and Recht 2007)."""
    angles = rows @ frequencies
    return np.hstack([np.cos(angles), np.sin(angles)])


def _mean_gaps(
    features: Callable[[np.ndarray], np.ndarray], points: np.ndarray, splits: Splits
) -> tuple[np.ndarray, np.ndarray]:
    """Each split's mean feature in x less that in y, times √(nm/N); and the pooled variances."""
    count, origin = len(splits.rows), features(points[splits.rows[:1]])
    of_x = np.zeros((len(splits.moved), origin.shape[1]))
    sizes, (total, squares) = np.zeros((len(of_x), 1)), np.zeros((2, origin.shape[1]))
    for part in gen_batches(count, BLOCK_ROWS):
        in_x, rows = splits.in_x(part).astype(float), features(points[splits.rows[part]]) - origin
        of_x += in_x @ rows
        sizes += in_x.sum(1, keepdims=True)
        total += rows.sum(0)
        squares += np.square(rows).sum(0)
    gaps = (of_x - sizes * total / count) / np.sqrt(sizes * (1 - sizes / count))
    return gaps, squares / count - np.square(total / count)


def of_categories(codes: np.ndarray, splits: Splits) -> Statistic:
    """The largest of the columns' χ², each in its own deviations. Every value has a part in it."""
    rows = len(splits.rows)
    places = [np.unique(column[splits.rows], return_inverse=True)[1] for column in codes.T]
    flags = [csr_array((np.ones(rows), (column, np.arange(rows)))) for column in places]
    values = np.empty((len(flags), len(splits.moved)))
    for some in gen_batches(len(splits.moved), max(1, 10**7 // rows)):
        in_x = splits._replace(moved=splits.moved[some]).in_x(slice(None)).T.astype(float, "C")
        share = in_x.mean(0)
        for own, flagged in zip(values, flags, strict=True):
            totals = flagged.sum(1)[:, None]
            own[some] = (np.square(flagged @ in_x - totals * share) / totals).sum(0)
            own[some] /= share * (1 - share)
    deviations = values.std(1, keepdims=True)
    values = (values - values.mean(1, keepdims=True)) / np.where(
        deviations > 1e-9, deviations, np.inf
    )
    return Statistic("categories' χ²", 3, values.max(0))


@torch.no_grad()
def of_distance(distance: OwnDistance, name: str, points: np.ndarray, splits: Splits) -> Statistic:
    """One call for each split and block."""
    values = np.zeros(len(splits.moved))
    for part in blocks(splits):
        rows = torch.from_numpy(points[splits.rows[part]])
        for index, in_x in enumerate(torch.from_numpy(splits.in_x(part))):
            if in_x.any() and not in_x.all():
                values[index] += float(distance(rows[in_x], rows[~in_x]))
        if not np.isfinite(values).all():
            raise ValueError(f"the distance {name} gave NaN or infinity")
    return Statistic(name, 1, values)


def adjusted_p_values(statistics: Sequence[Statistic]) -> list[float]:
    """For each, the share of splits in which any statistic is as rare as it is in the observed one.

    The least of them is the test's p-value (Westfall and Young's min-p).
    """
    rarities = np.array([_places(statistic.values) / statistic.share for statistic in statistics])
    rarest = rarities.min(0)
    return [float(np.mean(rarest <= observed * (1 + ROUNDING))) for observed in rarities[:, 0]]


def _places(values: np.ndarray) -> np.ndarray:
    """How many other splits reach each one's value, plus a fraction that falls with its z-score.

    The fraction orders splits that come first in different statistics.
    """
    order = np.argsort(values)
    rising = values[order] / (abs(values).max() or 1)
    starts = np.diff(rising, prepend=-np.inf) > ROUNDING  # equal splits may differ by rounding
    first_equal = np.maximum.accumulate(np.where(starts, np.arange(len(values)), 0))
    level = rising[first_equal]
    places = np.empty(len(values))
    places[order] = (
        len(values) - 1 - first_equal + expit((level.mean() - level) / (level.std() or 1))
    )
    return places
