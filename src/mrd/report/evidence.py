"""What repeated runs can show. An outcome is True, False, or None where they cannot tell."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy import stats

from mrd.report import cells
from mrd.report.cells import Cell, Grid
from mrd.store.records import Record

CONFIDENCE = 0.95

Scores = Mapping[int, float]  # by seed


class Missing(Exception):
    """The claim rests on runs that are not there. The message says which."""


class Finding(NamedTuple):
    measurement: str
    agrees: bool | None


class Interval(NamedTuple):
    low: float
    mean: float
    high: float

    def above(self, bar: float) -> bool | None:
        return True if self.low > bar else False if self.high < bar else None

    def below(self, bar: float) -> bool | None:
        return None if (above := self.above(bar)) is None else not above

    def beyond(self, margin: float) -> bool | None:
        """Whether it is further than that from 0, on either side."""
        return any_of([self.above(margin), self.below(-margin)])

    def __format__(self, form: str) -> str:
        span = f"{self.low:{form}} to {self.high:{form}}" if math.isfinite(self.low) else "one run"
        return f"{self.mean:{form}} ({span})"


class Evidence:
    """A grid that notes which of its runs a claim has used."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.used = grid, list[Record]()

    def cell(self, row: str, column: str) -> Cell:
        if not (cell := self.grid.cell(row, column)):
            raise Missing(" on ".join(filter(None, [f"no run of {row or 'it'}", column])))
        self.used += cell
        return cell

    def scores(self, rows: Iterable[str], columns: Sequence[str], metric: str) -> dict[str, Scores]:
        """Each row's mean over all the columns, seed by seed."""
        found: dict[str, Scores] = {}
        for row in rows:
            found[row] = cells.by_seed([self.cell(row, column) for column in columns], metric)
            if not found[row]:
                raise Missing(f"no seed of {row} has {metric} on every data set")
        return found


def mean(values: Collection[float], confidence: float = CONFIDENCE) -> Interval:
    """Student's interval. One value has none, so it decides nothing."""
    centre = fmean(values)
    if len(values) < 2:
        return Interval(-math.inf, centre, math.inf)
    error = math.sqrt(variance(values) / len(values))
    reach = float(stats.t.ppf((1 + confidence) / 2, len(values) - 1)) * error
    return Interval(centre - reach, centre, centre + reach)


def ratio(ratios: Collection[float]) -> Interval:
    """The interval of the ratios' geometric mean."""
    low, centre, high = map(math.exp, mean([*map(math.log, ratios)]))
    return Interval(low if math.isfinite(high) else -math.inf, centre, high)


def difference(a: Scores, b: Scores, confidence: float = CONFIDENCE) -> Interval:
    """The interval of a − b. It is paired if they share two seeds or more, and else Welch's."""
    if len(shared := sorted(a.keys() & b.keys())) > 1:
        return mean([a[seed] - b[seed] for seed in shared], confidence)
    gap = fmean(a.values()) - fmean(b.values())
    if min(len(a), len(b)) < 2:
        return mean([gap])
    test = stats.ttest_ind([*a.values()], [*b.values()], equal_var=False)
    low, high = map(float, test.confidence_interval(confidence))
    return Interval(low, gap, high)


def all_of(outcomes: Iterable[bool | None]) -> bool | None:
    return min(outcomes, key=[False, None, True].index)


def any_of(outcomes: Iterable[bool | None]) -> bool | None:
    return max(outcomes, key=[False, None, True].index)


def together(findings: Mapping[str, Finding]) -> Finding:
    text = "; ".join(f"{name}: {finding.measurement}" for name, finding in findings.items())
    return Finding(text, all_of(finding.agrees for finding in findings.values()))


def leads(
    leaders: Collection[str], scores: Mapping[str, Scores], *, lower: bool = False, digits: int = 3
) -> Finding:
    """Whether each leader beats each other row. The measurement is the pair that is least clear."""
    gaps = {
        (one, other): difference(scores[other], scores[one])
        if lower
        else difference(scores[one], scores[other])
        for one in leaders
        for other in scores
        if other not in leaders
    }
    agrees = all_of(gap.above(0) for gap in gaps.values())
    deciding = (pair for pair, gap in gaps.items() if gap.above(0) is agrees)
    pair = min(deciding, key=lambda pair: gaps[pair].mean)
    means = " against ".join(f"{row} {fmean(scores[row].values()):.{digits}f}" for row in pair)
    return Finding(f"{means}, a lead of {gaps[pair]:.{digits}f}", agrees)
