"""One p-value from several statistics.

Every step treats the observed split like the permuted ones. If the samples are alike, it is then
as likely as any to come first, which makes the p-value valid at every size.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from mrd.comparison.statistics import Statistic

ROUNDING = 1e-9


def adjusted(statistics: Sequence[Statistic]) -> list[float]:
    """For each, the share of splits in which any statistic is as rare as it is in the observed one.

    The least of them is the test's p-value (Westfall and Young's min-p).
    """
    rarities = np.array([_places(one.values) / one.share for one in statistics])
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
