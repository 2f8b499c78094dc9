"""From the effects that a claim rests on, and the settings that its runs had, to a verdict."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from statistics import fmean
from types import MappingProxyType
from typing import Any, NamedTuple

from mrd.report import cells, intervals, origins
from mrd.report.cells import Cell, Grid
from mrd.report.intervals import Estimate, Interval, Scores
from mrd.report.render.table import Table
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

    def numbers(self) -> dict[str, object]:
        """Its columns in a CSV file."""
        low, mean, high = (
            self.scale.convert(end) if math.isfinite(end) else None for end in self.interval
        )
        return {
            "paper": None if self.paper is None else self.scale.convert(self.paper),
            "ours": mean,
            "low": low,
            "high": high,
            "interval_over": self.ours.over,
            "repeats": self.ours.runs,
        }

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
        by_row: dict[str, Scores] = {}
        for row in rows:
            line = [self.cell(row, column) for column in columns]
            by_row[row] = intervals.over_seeds(line, metric)
            if not by_row[row].by_repeat:
                raise Missing(f"no seed of {row} has {metric} on every data set")
        return by_row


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

    def lead(leader: str, other: str) -> Effect:
        shared = intervals.gaps(ours[leader], ours[other])
        means = " against ".join(f"{row} {mean(row, shared):.{digits}f}" for row in (leader, other))
        return Effect(
            f"{'Lead' if scale is PLAIN else 'Relative lead'} in {what}: {means}",
            intervals.difference(ours[leader].mapped(merit), ours[other].mapped(merit)),
            merit(paper[leader]) - merit(paper[other]) if paper else None,
            scale,
        )

    return [lead(leader, other) for leader in leaders for other in ours if other not in leaders]


REPRODUCED, WITH_CHANGES = "reproduced", "reproduced with changes"
SOME_READINGS = "holds under some readings"
SMALLER, NO_LEAD, NOT_REPRODUCED = "smaller than claimed", "no lead found", "not reproduced"
INCONCLUSIVE, TOO_FEW, NOT_TESTED = "inconclusive", "too few runs", "not tested"
VERDICTS = REPRODUCED, WITH_CHANGES, SOME_READINGS, SMALLER, NO_LEAD, NOT_REPRODUCED
UNDECIDED = INCONCLUSIVE, TOO_FEW, NOT_TESTED
OF_OUTCOME = {
    Outcome.HOLDS: REPRODUCED,
    Outcome.OPEN: INCONCLUSIVE,
    Outcome.SMALLER: SMALLER,
    Outcome.NO_LEAD: NO_LEAD,
    Outcome.FAILS: NOT_REPRODUCED,
}
KINDS = ("budget", "data", "weights", "recipe")

# Each option's value in the paper, or a function that gives it for a run.
Settings = Mapping[str, Any]
_UNSTATED: Settings = {}


class Protocol(NamedTuple):
    """What the paper states. Compared runs must also agree in its budget and its weights."""

    budget: Settings = _UNSTATED
    data: Settings = _UNSTATED
    weights: Settings = _UNSTATED
    recipe: Settings = _UNSTATED
    # For a run: each change that no option shows, with its kind; and what the scores helped choose.
    substitutes: Callable[[Record], Mapping[str, str]] = lambda run: {}
    tuned: Callable[[Record], Sequence[str]] = lambda run: []


class Reading(NamedTuple):
    """One way to fill in what a paper leaves unsaid."""

    view: Callable[[Grid], Grid] = lambda grid: grid
    seeds: int = 0  # if it asks for another number than its claim does


def with_rows(stand_ins: Mapping[str, str], seeds: int = 0) -> Reading:
    """The reading in which each of these rows gives way to another."""
    names = {new: old for old, new in stand_ins.items()}

    def view(grid: Grid) -> Grid:
        kept = grid.without(lambda run: run.row in stand_ins.keys() - names).cells.items()
        renamed = Grid({(names.get(row, row), column): cell for (row, column), cell in kept})
        return renamed.mapped(lambda run: run._replace(row=names.get(run.row, run.row)))

    return Reading(view, seeds)


class Claim(NamedTuple):
    paper: str
    text: str
    measure: Callable[[Evidence], list[Effect]]
    protocol: Protocol
    seeds: int  # With fewer there is no verdict, so nobody can stop at a result that they like.
    readings: Mapping[str, Reading] = MappingProxyType({"": Reading()})  # by name


class Judgement(NamedTuple):
    verdict: str
    remark: str = ""  # why there is no verdict either way, and what would give one
    effects: Sequence[Effect] = ()
    changes: str = ""
    tuned: str = ""
    budget: str = ""

    @property
    def stated(self) -> str:
        return ": ".join(filter(None, [self.verdict, self.remark]))

    def outcomes(self) -> list[Outcome]:
        return [effect.outcome(len(self.effects)) for effect in self.effects]

    def deciding(self) -> Effect | None:
        """Of the effects that have the claim's outcome, the one with least of the paper's."""

        def rank(effect: Effect) -> tuple[Outcome, bool, float]:
            share = effect.margin / abs(effect.paper) if effect.paper else effect.margin
            return effect.outcome(len(self.effects)), effect.paper is None, share

        return min(self.effects, key=rank, default=None)


def changes(runs: Sequence[Record], protocol: Protocol) -> str:
    by_kind: dict[str, dict[str, dict[str, None]]] = {kind: {} for kind in KINDS}
    for run in runs:
        options, precision = origins.options(run), origins.chosen_precision(run)
        options |= {"task.precision": precision} if precision else {}
        for kind in KINDS:
            for key, stated in getattr(protocol, kind).items():
                stated = origins.hashable(stated(run) if callable(stated) else stated)
                if options.get(key, stated) != stated:
                    by_kind[kind].setdefault(key.removeprefix("task."), {})[str(options[key])] = (
                        None
                    )
        for text, kind in protocol.substitutes(run).items():
            by_kind[kind][text] = {}
    return " ".join(
        f"{kind.capitalize()}: "
        + ", ".join(f"{key}={' or '.join(had)}" if had else key for key, had in listed.items())
        + "."
        for kind, listed in by_kind.items()
        if listed
    )


def _unlike(runs: Sequence[Record], protocol: Protocol) -> list[str]:
    options = [*map(origins.options, runs)]
    return origins.mixed_files(runs) + [
        key
        for key in (*protocol.budget, *protocol.weights)
        if len({settings[key] for settings in options if key in settings}) > 1
    ]


def judge(claim: Claim, reading: Reading, grid: Grid) -> Judgement:
    evidence = Evidence(reading.view(grid))
    try:
        effects = claim.measure(evidence)
    except Missing as missing:
        return Judgement(NOT_TESTED, str(missing) if grid.cells else "no runs")
    runs = evidence.used
    if any(cells.is_generated(run) or run.config["budget"]["name"] == "smoke" for run in runs):
        return Judgement(NOT_TESTED, "only smoke runs or generated data")
    if revised := origins.revised_code(runs):
        return Judgement(NOT_TESTED, f"its runs are older than a fix to {revised[0]}")
    if unlike := _unlike(runs, claim.protocol):
        evidence.doubts.append(f"its runs differ in {', '.join(unlike)}")
    changed = changes(runs, claim.protocol)
    tuned = origins.distinct(text for run in runs for text in claim.protocol.tuned(run))
    judgement = Judgement(
        INCONCLUSIVE, "", effects, changed, tuned, runs[0].config["budget"]["name"]
    )
    fewest, wanted = min(effect.ours.runs for effect in effects), reading.seeds or claim.seeds
    if fewest < wanted:
        return judgement._replace(verdict=TOO_FEW, remark=f"{fewest} of the {wanted} seeds")
    if evidence.doubts:
        return judgement._replace(remark=origins.distinct(evidence.doubts))
    if (outcome := min(judgement.outcomes())) is Outcome.OPEN:
        return judgement._replace(remark=_what_would_decide(effects))
    holds_with_changes = outcome is Outcome.HOLDS and changed
    return judgement._replace(verdict=WITH_CHANGES if holds_with_changes else OF_OUTCOME[outcome])


def _what_would_decide(effects: Sequence[Effect]) -> str:
    """One open effect that goes against the claim decides it, as do all if they go for it."""
    still_open = [effect for effect in effects if effect.outcome(len(effects)) is Outcome.OPEN]
    needs = [(*effect.repeats_needed(len(effects)), effect.ours.over) for effect in still_open]
    count, over = min(
        max((in_favour, over) for in_favour, _, over in needs),
        min((against, over) for _, against, over in needs),
    )
    unit = "corpora of these sizes" if over == intervals.DOCUMENTS else over
    if count == math.inf:
        return f"even {intervals.MOST_REPEATS:,} {unit} might not decide it"
    return f"about {count} {unit} would decide it"


class Experiment(NamedTuple):
    name: str
    title: str  # of its chapter in the report
    task: str  # The class of its task. Runs of any other task are kept out of its tables.
    column: Callable[[Record], str]
    # Its tables, by their files' suffix. The main one has none, and the report folds the others
    # away. A table is None if it has no runs of its own to show.
    tables: Callable[[Grid], Mapping[str, Table | None]]
    labels: tuple[str, ...]  # what its CSV calls a run's row, and its column if that tells anything
    claims: Sequence[Claim] = ()
    lists_settings: bool = False  # Whether its rows' settings get a table of their own.
    lists_materials: bool = True  # Whether a note names them, or else one of its tables does.
    # A table that sets its budgets side by side, from a grid for each mark of sections.Series.
    across_budgets: Callable[[Mapping[str, Grid]], Table | None] = lambda grids: None
