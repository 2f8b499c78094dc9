"""Student's intervals for a score and for a paired difference, over whatever really varies."""

import math
from collections.abc import Callable, Collection, Mapping
from statistics import fmean, stdev, variance
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from mrd.report import cells
from mrd.report.cells import Row
from mrd.store.records import ON_HALF

CONFIDENCE = 0.95
POWER = 0.8  # The chance with which the runs that we say are needed would decide.
MOST_REPEATS = 1000  # Past this, no number is given.
SEEDS, DRAWS, DOCUMENTS, CORPORA = "seeds", "draws", "documents", "corpora"


class Interval(NamedTuple):
    low: float
    mean: float
    high: float

    def __format__(self, form: str) -> str:
        is_known = math.isfinite(self.high - self.low)
        span = f"{self.low:{form}} to {self.high:{form}}" if is_known else "one run"
        return f"{self.mean:{form}} ({span})"


class Estimate(NamedTuple):
    mean: float
    error: float  # The standard error, which is infinite for a single run.
    freedom: float
    runs: int  # of each row on each data set
    over: str = SEEDS  # what the interval covers
    data_sets: int = 1

    def interval(self, comparisons: int = 1) -> Interval:
        """With several comparisons, Bonferroni's wider interval, which holds for all at once."""
        reach = float(_quantile(self.freedom, comparisons)) * self.error
        return Interval(self.mean - reach, self.mean, self.mean + reach)

    def repeats_to_exclude(self, value: float, comparisons: int = 1) -> float:
        """How many would probably exclude the value, if our mean and spread are the true ones.

        More seeds do not narrow an interval over documents, so that one counts data sets.
        """
        had = self.data_sets if self.over == DOCUMENTS else self.runs
        repeats = np.arange(had + 1, MOST_REPEATS + 1)
        reach = _quantile(self.freedom + repeats - had, comparisons) + stats.norm.ppf(POWER)
        enough = repeats[reach * self.error * np.sqrt(had / repeats) < abs(self.mean - value)]
        return int(enough[0]) if len(enough) else math.inf


class Scores(NamedTuple):
    """A row's mean over some data sets."""

    by_repeat: Mapping[int, float]  # by seed, or by draw
    on_halves: Mapping[tuple[int, int], float] = MappingProxyType({})  # by seed and half
    over: str = SEEDS
    data_sets: int = 1

    def mapped(self, function: Callable[[float], float]) -> "Scores":
        return self._replace(
            by_repeat={key: function(score) for key, score in self.by_repeat.items()},
            on_halves={key: function(score) for key, score in self.on_halves.items()},
        )


def scores(row: Row, metric: str) -> Scores:
    """Only the seeds that have a score in every cell count."""
    by_seed = cells.by_seed(row, metric)
    if any(run.identity["dataset"] != cell[0].identity["dataset"] for cell in row for run in cell):
        return Scores(by_seed, over=DRAWS)  # Each seed has other data, so halves add nothing.
    prefix = metric + ON_HALF
    names = {name for run in row[0] for name in run.metrics if name.startswith(prefix)}
    on_halves = {
        (seed, int(name.removeprefix(prefix))): score
        for name in names
        for seed, score in cells.by_seed(row, name).items()
    }
    return Scores(by_seed, on_halves, data_sets=len(row))


def mean(values: Collection[float], over: str = SEEDS) -> Estimate:
    count = len(values)
    error = math.sqrt(variance(values) / count) if count > 1 else math.inf
    return Estimate(fmean(values), error, max(1, count - 1), count, over)


def level(found: Scores) -> Estimate:
    """The mean score. Its interval is over documents if the runs clustered halves of them.

    A mean over a random half strays from the whole sample's by as much as that one strays from the
    population's. So the halves' deviation is itself the standard error (the delete-half jackknife
    of Shao and Wu 1989). Two halves of one split mirror each other, and count as one.
    """
    over_repeats = mean(found.by_repeat.values(), found.over)
    if len(found.on_halves) < 2:
        return over_repeats
    error, splits = stdev(found.on_halves.values()), len(found.on_halves) / 2
    return over_repeats._replace(
        error=error, freedom=splits, over=DOCUMENTS, data_sets=found.data_sets
    )


def paired(a: Scores, b: Scores) -> tuple[Scores, Scores] | None:
    """Both on the repeats that they share, or None if those are too few for an interval."""
    repeats = sorted(a.by_repeat.keys() & b.by_repeat.keys())
    halves = sorted(a.on_halves.keys() & b.on_halves.keys())
    if len(repeats) < 2 and not halves:
        return None
    first, second = (
        one._replace(
            by_repeat={key: one.by_repeat[key] for key in repeats},
            on_halves={key: one.on_halves[key] for key in halves},
        )
        for one in (a, b)
    )
    return first, second


def difference(a: Scores, b: Scores) -> Estimate:
    """The estimate of a − b. It is paired where they share repeats, and else Welch's."""
    if shared := paired(a, b):
        a, b = shared
        gaps = {key: score - b.by_repeat[key] for key, score in a.by_repeat.items()}
        on_halves = {key: score - b.on_halves[key] for key, score in a.on_halves.items()}
        return level(a._replace(by_repeat=gaps, on_halves=on_halves))
    first, second = level(a), level(b)
    error = math.hypot(first.error, second.error)
    freedom = min(first.freedom, second.freedom)
    if 0 < error < math.inf:
        freedom = error**4 / sum(one.error**4 / one.freedom for one in (first, second))
    over = first.over if first.over == second.over else SEEDS
    runs = min(first.runs, second.runs)
    return Estimate(first.mean - second.mean, error, freedom, runs, over, first.data_sets)


def _quantile(freedom: float | np.ndarray, comparisons: int) -> Any:
    return stats.t.ppf(1 - (1 - CONFIDENCE) / 2 / comparisons, freedom)
