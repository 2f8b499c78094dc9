"""Numbers that count rows or tell the time. Each function takes every sample's numbers."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import kstest, poisson

from mrd.columns import names

FEWEST_ROWS = 5  # In fewer rows, a column may count up by chance.


def are_apart(sides: Sequence[np.ndarray]) -> bool:
    return bool(max(map(np.min, sides)) > min(map(np.max, sides)))


def _is_sorted(values: np.ndarray) -> bool:
    """In either direction, but for a few rows."""
    rises, falls = np.mean(values[1:] > values[:-1]), np.mean(values[1:] < values[:-1])
    return bool(min(rises, falls) < 0.03 * max(rises, falls))


def _spell_dates(values: np.ndarray) -> bool:
    """As 20240131 does, with or without a time of day after it."""
    days = values[:1000] // (1e6 if values[0] > 1e13 else 1)
    months, is_a_day = days // 100 % 100, (days % 100 >= 1) & (days % 100 <= 31)
    return bool(((days > 19e6) & (days < 21e6) & (months >= 1) & (months <= 12) & is_a_day).all())


def tell_the_time(name: str, sides: Sequence[np.ndarray]) -> bool:
    """The name alone does not decide, since a column called time may hold how long things took."""
    least, most = min(map(np.min, sides)), max(map(np.max, sides))
    are_unix = any(1e9 * unit < least and most < 3e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    are_sorted = all(map(_is_sorted, sides))
    if all(map(_spell_dates, sides)):
        return True
    if not names.is_a_clock(name):
        return are_unix and (are_sorted or (are_apart(sides) and most < 1.1 * least))
    if are_unix or (names.is_a_date(name) and least > 10_000):  # as a spreadsheet's 45321
        return True
    if are_apart(sides):
        return are_sorted or (
            names.is_a_period(name) and not any((side % 1).any() for side in sides)
        )
    steps = [np.diff(side) for side in sides]
    return are_sorted and all(np.mean(np.isclose(one, np.median(one))) > 0.5 for one in steps)


def count_the_rows(name: str, sides: Sequence[np.ndarray]) -> bool:
    """Whether these whole numbers are serial ones, of which some may have been deleted."""

    def counts(values: np.ndarray) -> bool:
        count, span, is_sorted = len(np.unique(values)), np.ptp(values) + 1, _is_sorted(values)
        is_dense = span < 1.3 * count
        if count < 0.95 * len(values):  # A number may stand for several rows in turn.
            return is_sorted and is_dense and count >= 10 and are_apart(sides)
        if count < 20:
            return is_sorted and is_dense
        # Among so many values in so short a span, a measurement would have more ties.
        lacks_ties = poisson.cdf(len(values) - count, count**2 / span / 2) < 0.001
        if is_dense or lacks_ties or names.is_an_id(name):
            return True
        # A sorted measurement thins out towards its ends, and serial numbers do not.
        is_even = kstest((values - values.min()) / span, "uniform").pvalue > 0.01
        return is_sorted and is_even and (are_apart(sides) or span < 3 * count)

    return all(map(counts, sides))
