"""A column that says whose rows they are, such as a patient's or a customer's."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from mrd.columns import names
from mrd.columns.column import Column
from mrd.comparison.samples import Samples

# With none, one or both of the signs of a subject, less than this share of the rows may have a
# value that the other sample has too. Otherwise the column is a category, whose shares may drift.
MOST_SHARED = (0, 0.2, 0.8)
FEWEST_VALUES = 10  # Fewer are a category's, unless the column has the name of an id.


def recognised(column: Column, others: Sequence[Column], sizes: tuple[int, int]) -> Column:
    """The category as an identifier if its values name subjects, and else as it is."""
    x, y = (side[~np.isnan(side)] for side in np.split(column.values, sizes[:1]))
    shared = (np.isin(x, y).sum() + np.isin(y, x).sum()) / (len(x) + len(y))
    is_named, has_many = names.is_an_id(column.name), len(column.levels) >= FEWEST_VALUES
    if has_many and names.is_a_subject(column.name):
        reason = "names people or the like"
    elif is_named and shared < MOST_SHARED[1]:
        reason = "has the name of an id, and the samples share few of its values"
    elif has_many and shared < MOST_SHARED[1 + is_named] and _binds(column, others, sizes):
        reason = "names sets of similar rows, which the samples do not share"
    else:
        return column
    return Column(column.name, "identifier", reason, column.values)


def _binds(column: Column, others: Sequence[Column], sizes: tuple[int, int]) -> bool:
    """Whether rows with one value are alike in another column, by an analysis of variance."""
    is_filled, in_y = ~np.isnan(column.values), np.arange(sum(sizes)) >= sizes[0]
    labels = (2 * column.values + in_y)[is_filled]
    _, groups, counts = np.unique(labels, return_inverse=True, return_counts=True)
    between, within = len(counts) - 2, len(groups) - len(counts)
    for other in others if between > 0 < within else ():
        sides = np.split(np.nan_to_num(other.values), sizes[:1])
        # Ranks within each sample, so that a difference between the samples is no sign.
        ranks = np.concatenate([(stats.rankdata(one) - 0.5) / len(one) - 0.5 for one in sides])
        ranks = ranks[is_filled]
        explained = (np.square(np.bincount(groups, ranks)) / counts).sum()
        ratio = explained / between / max((ranks @ ranks - explained) / within, 1e-12)
        if stats.f.sf(ratio, between, within) < 0.01 / len(others):
            return True
    return False


def of_rows(samples: Samples) -> tuple[str, np.ndarray] | None:
    """The identifier that joins the most rows, and its groups. A row with a gap stands alone."""
    best, fewest = None, len(samples.values)
    for column in samples.left_out:
        if column.kind == "identifier":
            groups = np.unique(column.values, return_inverse=True, equal_nan=False)[1]
            counts = [len(np.unique(side)) for side in samples.split(groups)]
            # One value for a whole sample names the sample, and no subject in it.
            if min(counts) > 1 and sum(counts) < fewest:
                best, fewest = (column.name, groups), sum(counts)
    return best
