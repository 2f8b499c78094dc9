"""The effects that a claim rests on, ours beside the paper's, and what each of them shows."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from statistics import fmean
from typing import NamedTuple

from mrd.report import intervals
from mrd.report.cells import Cell, Grid
from mrd.report.intervals import Estimate, Interval, Scores
from mrd.store.records import Record


class Missing(Exception):
    """The claim rests on runs that are not there. The message says which."""


class Outcome(IntEnum):
    """A claim has the lowest outcome of its effects."""

    FAILS = 0
    NO_LEAD = 1
    SMALLER = 2
    OPEN = 3
    HOLDS = 4


class Scale(NamedTuple):
    """How to show an effect. Those that are ratios are estimated as logarithms."""

    form: str
    convert: Callable[[float], float] = float
    unit: str = ""


def _exp(logarithm: float) -> float:
    return math.exp(min(logarithm, 100))  # Two runs that differ much give a vast interval.


PLAIN, SHARE = Scale("z.3f"), Scale("z.1%")
TIMES = Scale(".1f", _exp, "×")
HIGHER_BY = Scale("z.1%", lambda logarithm: _exp(logarithm) - 1)
LOWER_BY = Scale("z.1%", lambda logarithm: 1 - _exp(-logarithm))


def log(score: float) -> float:
    return math.log(max(score, 1e-12))  # A collapsed network can score exactly 0.


class Effect(NamedTuple):
    label: str
    ours: Estimate
    paper: float | None = None  # None if the paper gives no number
    scale: Scale = PLAIN
    bar: float = 0  # The claim is that the effect lies above this,
    is_limit: bool = False  # or, if this is set, below it.
    is_score: bool = False  # The paper's number is itself the claim, so less fails it.
    picked_among: int = 1  # If it is the clearest of several, its interval allows for that.

    @property
    def interval(self) -> Interval:
        return self.ours.interval(self.picked_among)

    @property
    def margin(self) -> float:
        """How far the mean lies on the claim's side of the bar."""
        return (self.bar - self.ours.mean) if self.is_limit else (self.ours.mean - self.bar)

    def outcome(self, effects: int = 1) -> Outcome:
        """Any one of a claim's `effects` could sink it, so that takes a wider interval."""
        own, wide = self.interval, self.ours.interval(self.picked_among * effects)
        if self.is_limit:
            fails, holds = wide.low > self.bar, own.high < self.bar
        else:
            fails, holds = wide.high < self.bar, own.low > self.bar
            if not fails and self.paper is not None and wide.high < self.paper:
                short = Outcome.SMALLER if self.margin > 0 else Outcome.NO_LEAD
                return Outcome.FAILS if self.is_score else short
        return Outcome.FAILS if fails else Outcome.HOLDS if holds else Outcome.OPEN

    def repeats_needed(self, effects: int = 1) -> tuple[float, float]:
        """The repeats that would probably decide it for the claim, and against it, or infinity."""
        ours, wide = self.ours, self.picked_among * effects
        refuted = self.bar if self.paper is None else self.paper
        falls_short = ours.mean > refuted if self.is_limit else ours.mean < refuted
        return (
            ours.repeats_to_exclude(self.bar, self.picked_among) if self.margin > 0 else math.inf,
            ours.repeats_to_exclude(refuted, wide) if falls_short else math.inf,
        )

    def ours_text(self) -> str:
        low, mean, high = map(self._number, self.interval)
        span = f"{low} to {high}" if math.isfinite(self.ours.error) else "one run"
        return f"{mean} ({span})" if self.ours.error else mean

    def bar_text(self) -> str:
        return f"{'under' if self.is_limit else 'over'} {self._number(self.bar)}"

    def paper_text(self) -> str:
        if self.paper is None:
            return f"no number; our bar is {self.bar_text()}" if self.bar else "no number"
        return self.bar_text() if self.is_limit else self._number(self.paper)

    def _number(self, value: float) -> str:
        return f"{self.scale.convert(value):{self.scale.form}}{self.scale.unit}"


class Evidence:
    """A grid that notes which of its runs a claim has used, and what keeps them from deciding."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.used, self.doubts = grid, list[Record](), list[str]()

    def cell(self, row: str, column: str) -> Cell:
        if not (cell := self.grid.cell(row, column)):
            raise Missing(" on ".join(filter(None, [f"no run of {row or 'it'}", column])))
        self.used += cell
        return cell

    def scores(self, rows: Iterable[str], columns: Sequence[str], metric: str) -> dict[str, Scores]:
        """Each row's mean over all the columns, seed by seed."""
        found: dict[str, Scores] = {}
        for row in rows:
            line = [self.cell(row, column) for column in columns]
            found[row] = intervals.over_seeds(line, metric)
            if not found[row].by_repeat:
                raise Missing(f"no seed of {row} has {metric} on every data set")
        return found


def leads(
    what: str,
    leaders: Collection[str],
    ours: Mapping[str, Scores],
    paper: Mapping[str, float] | None = None,
    *,
    scale: Scale = PLAIN,
    digits: int = 3,
) -> list[Effect]:
    """Each leader's lead over each other row.

    The scales LOWER_BY and HIGHER_BY give relative leads, for where ours is not the paper's unit.
    """
    sign = -1 if scale is LOWER_BY else 1

    def merit(score: float) -> float:
        return score if scale is PLAIN else sign * log(score)

    def mean(row: str, shared: Scores | None) -> float:
        return fmean(ours[row].by_repeat[repeat] for repeat in (shared or ours[row]).by_repeat)

    def lead(one: str, other: str) -> Effect:
        shared = intervals.gaps(ours[one], ours[other])
        means = " against ".join(f"{row} {mean(row, shared):.{digits}f}" for row in (one, other))
        return Effect(
            f"{'Lead' if scale is PLAIN else 'Relative lead'} in {what}: {means}",
            intervals.difference(ours[one].mapped(merit), ours[other].mapped(merit)),
            merit(paper[one]) - merit(paper[other]) if paper else None,
            scale,
        )

    return [lead(one, other) for one in leaders for other in ours if other not in leaders]
