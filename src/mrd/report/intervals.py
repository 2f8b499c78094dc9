"""Student's intervals for a score, an average and a paired lead, over whatever really varies."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from mrd.report import cells
from mrd.report.cells import Cell, Row
from mrd.store.records import ON_HALF

CONFIDENCE = 0.95
POWER = 0.8  # The chance with which the runs that we say are needed would decide.
MOST_REPEATS = 1000  # Past this, no number is given.
SEEDS, DRAWS, DOCUMENTS = "seeds", "draws", "documents"

Values = Mapping[Any, float]
_NONE: Values = MappingProxyType({})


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
    # Each repeat's part in the error, which is their Euclidean norm. With them, a sum of estimates
    # can allow for the repeats that those share.
    deviations: Values = _NONE
    is_paired: bool = True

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
    by_repeat: Values  # by seed, or by data set
    on_halves: Values = _NONE  # by seed and half
    over: str = SEEDS
    data_sets: int = 1

    def mapped(self, function: Callable[[float], float]) -> "Scores":
        return self._replace(
            by_repeat={key: function(score) for key, score in self.by_repeat.items()},
            on_halves={key: function(score) for key, score in self.on_halves.items()},
        )


def over_seeds(row: Row, metric: str) -> Scores:
    """Each seed's mean over the cells. Only the seeds that have a score in every cell count."""
    prefix = metric + ON_HALF
    names = {name for run in row[0] for name in run.metrics if name.startswith(prefix)}
    on_halves = {
        (seed, int(name.removeprefix(prefix))): score
        for name in names
        for seed, score in cells.by_seed(row, name).items()
    }
    return Scores(cells.by_seed(row, metric), on_halves, data_sets=len(row))


def over_data(cell: Cell, metric: str) -> Scores:
    """The data sets are the repeats, such as random draws of topics. Halves then add nothing."""
    scores = defaultdict[Hashable, list[float]](list)
    for run in cell:
        if metric in run.metrics:
            scores[cells.data_of(run)].append(run.metrics[metric])
    return Scores({data: fmean(values) for data, values in scores.items()}, over=DRAWS)


def of_cells(compared: Sequence[Cell], metric: str) -> list[Scores]:
    """The scores of cells that are to be compared, all over one kind of repeat."""
    if any(len({*map(cells.data_of, cell)}) > 1 for cell in compared):
        return [over_data(cell, metric) for cell in compared]
    return [over_seeds([cell], metric) for cell in compared]


def mean(values: Iterable[float]) -> Estimate:
    return level(Scores(dict(enumerate(values))))


def level(scores: Scores) -> Estimate:
    """The mean score. Its interval is over documents if the runs clustered halves of them.

    A random half's mean differs from the whole sample's by as much as that differs from the
    population's. So the halves' deviation is itself the standard error (the delete-half jackknife
    of Shao and Wu 1989). Two halves of one split mirror each other, and count as one.
    """
    runs, halves = len(scores.by_repeat), len(scores.on_halves)
    if halves > 1:
        values, divisor, freedom, over = scores.on_halves, halves - 1, halves / 2, DOCUMENTS
    else:
        values, divisor, freedom, over = scores.by_repeat, runs * (runs - 1), runs - 1, scores.over
    average = fmean(scores.by_repeat.values())
    if not divisor:
        return Estimate(average, math.inf, 1, runs, over)
    centre = fmean(values.values())
    deviations = {key: (value - centre) / math.sqrt(divisor) for key, value in values.items()}
    error = math.hypot(*deviations.values())
    return Estimate(average, error, freedom, runs, over, scores.data_sets, deviations)


def gaps(a: Scores, b: Scores) -> Scores | None:
    """a − b in each repeat that they share, or None if they are better compared unpaired.

    Data sets differ far more than seeds do, so even one shared data set is taken alone.
    """
    by_repeat, on_halves = (
        {key: ours[key] - theirs[key] for key in sorted(ours.keys() & theirs.keys())}
        for ours, theirs in ((a.by_repeat, b.by_repeat), (a.on_halves, b.on_halves))
    )
    if len(by_repeat) < (1 if on_halves or a.over == DRAWS else 2):
        return None
    return a._replace(by_repeat=by_repeat, on_halves=on_halves)


def difference(a: Scores, b: Scores) -> Estimate:
    """The estimate of a − b. It is paired where they share repeats, and else Welch's."""
    if shared := gaps(a, b):
        return level(shared)
    return _weighted_sum([level(a), level(b)], [1, -1])._replace(is_paired=False)


def average(parts: Sequence[Estimate]) -> Estimate:
    """The mean of estimates on several data sets, which keeps the uncertainty of each."""
    total = _weighted_sum(parts, [1 / len(parts)] * len(parts))
    return total._replace(data_sets=len(parts))


def _weighted_sum(parts: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Estimates that share repeats may err together, so their deviations add repeat by repeat.

    Groups that share none are independent, and have Welch and Satterthwaite's degrees of freedom.
    """
    groups: list[tuple[Any, float]] = []
    for part, weight in zip(parts, weights, strict=True):
        own = part.deviations or {object(): part.error}
        merged, freedom = Counter({key: weight * value for key, value in own.items()}), part.freedom
        for group in [group for group in groups if group[0].keys() & own.keys()]:
            groups.remove(group)
            merged.update(group[0])
            freedom = min(freedom, group[1])
        groups.append((merged, freedom))
    errors = [(math.hypot(*merged.values()), freedom) for merged, freedom in groups]
    error = math.hypot(*(part for part, _ in errors))
    freedom = min(part.freedom for part in parts)
    if 0 < error < math.inf and freedom < math.inf:
        freedom = 1 / sum((part / error) ** 4 / its_freedom for part, its_freedom in errors)
    return Estimate(
        math.fsum(weight * part.mean for part, weight in zip(parts, weights, strict=True)),
        error,
        freedom,
        min(part.runs for part in parts),
        " and ".join(sorted({kind for part in parts for kind in part.over.split(" and ")})),
        parts[0].data_sets,
        {key: value for merged, _ in groups for key, value in merged.items()},
        all(part.is_paired for part in parts),
    )


def _quantile(freedom: float | np.ndarray, comparisons: int) -> Any:
    return stats.t.ppf(1 - (1 - CONFIDENCE) / 2 / comparisons, freedom)
