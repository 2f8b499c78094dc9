"""A column that says whose rows they are, such as a patient's or a customer's."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from mrd.comparison.samples import Samples
from mrd.tables import labels
from mrd.tables.column import Column

FEWEST_VALUES = 10  # A column with fewer different values is a category.
CHANCE = 0.001  # The chance of wrongly finding that a column depends on the groups.


def recognised(column: Column, others: Sequence[Column], sizes: tuple[int, int]) -> Column:
    """The column as an identifier if its values prove to name subjects, and else as it is."""
    if not (column.levels or column.may_be == "an id") or len(others) < 2:
        return column
    sides = [side[~np.isnan(side)] for side in np.split(column.values, sizes[:1])]
    shared, is_named = labels.shared(sides), "subject" in labels.suggested_by(column.name)
    count = len(np.unique(np.concatenate(sides)))
    are_few_people = is_named and shared == 0 and count >= 4
    if not are_few_people and (count < FEWEST_VALUES or labels.one_takes_over(sides)):
        return column
    if is_named and shared > 0.95:
        return Column(column.name, "identifier", labels.PEOPLE, column.values)
    # Where the samples share its values, it is a category, whose shares may drift.
    if is_named or (column.levels and shared < 0.2):
        values = np.array([other.values for other in others if other is not column]).T
        groups = np.unique(column.values, return_inverse=True, equal_nan=False)[1]
        if binding(values, groups, sizes).min() < CHANCE / 10 / len(others):
            return Column(column.name, "identifier", "names sets of similar rows", column.values)
    return column


def binding(values: np.ndarray, groups: np.ndarray, sizes: tuple[int, int]) -> np.ndarray:
    """For each column, the p-value of an analysis of variance: are a group's rows alike in it?

    Ranks are taken within each sample, so that a difference between the samples is no sign.
    """
    (explained, total), between = np.zeros((2, values.shape[1])), 0
    for side, own in zip(*(np.split(array, sizes[:1]) for array in (values, groups)), strict=True):
        _, places, counts = np.unique(own[own >= 0], return_inverse=True, return_counts=True)
        ranks = (stats.rankdata(np.nan_to_num(side[own >= 0]), axis=0) - 0.5) / len(places) - 0.5
        explained += np.square([np.bincount(places, column) for column in ranks.T]) @ (1 / counts)
        total += np.square(ranks).sum(0)
        between += len(counts) - 1
    within = int(np.sum(groups >= 0)) - between - 2
    ratios = explained / max(between, 1) / np.maximum((total - explained) / max(within, 1), 1e-12)
    return np.nan_to_num(stats.f.sf(ratios, between, within), nan=1)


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
