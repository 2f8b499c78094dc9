"""From a claim's evidence, and the settings that its runs really had, to a verdict."""

import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from mrd.report import cells, intervals, origins
from mrd.report.cells import Grid
from mrd.report.evidence import Effect, Evidence, Missing, Outcome
from mrd.store.records import Record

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

    def outcomes(self) -> list[Outcome]:
        return [effect.outcome(len(self.effects)) for effect in self.effects]

    def deciding(self) -> Effect | None:
        """Of the effects that have the claim's outcome, the one with least of the paper's."""

        def rank(effect: Effect) -> tuple[Outcome, bool, float]:
            share = effect.margin / abs(effect.paper) if effect.paper else effect.margin
            return effect.outcome(len(self.effects)), effect.paper is None, share

        return min(self.effects, key=rank, default=None)


def changes(runs: Sequence[Record], protocol: Protocol) -> str:
    found: dict[str, dict[str, dict[str, None]]] = {kind: {} for kind in KINDS}
    for run in runs:
        options, precision = origins.options(run), origins.chosen_precision(run)
        options |= {"task.precision": precision} if precision else {}
        for kind in KINDS:
            for key, stated in getattr(protocol, kind).items():
                stated = origins.hashable(stated(run) if callable(stated) else stated)
                if options.get(key, stated) != stated:
                    found[kind].setdefault(key.removeprefix("task."), {})[str(options[key])] = None
        for text, kind in protocol.substitutes(run).items():
            found[kind][text] = {}
    return " ".join(
        f"{kind.capitalize()}: "
        + ", ".join(f"{key}={' or '.join(had)}" if had else key for key, had in listed.items())
        + "."
        for kind, listed in found.items()
        if listed
    )


def _unlike(runs: Sequence[Record], protocol: Protocol) -> list[str]:
    options = [*map(origins.options, runs)]
    return origins.mixed_files(runs) + [
        key
        for key in (*protocol.budget, *protocol.weights)
        if len({one[key] for one in options if key in one}) > 1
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
    found = Judgement(INCONCLUSIVE, "", effects, changed, tuned, runs[0].config["budget"]["name"])
    fewest, wanted = min(effect.ours.runs for effect in effects), reading.seeds or claim.seeds
    if fewest < wanted:
        return found._replace(verdict=TOO_FEW, remark=f"{fewest} of the {wanted} seeds")
    if evidence.doubts:
        return found._replace(remark=origins.distinct(evidence.doubts))
    if (outcome := min(found.outcomes())) is Outcome.OPEN:
        return found._replace(remark=_what_would_decide(effects))
    holds_with_changes = outcome is Outcome.HOLDS and changed
    return found._replace(verdict=WITH_CHANGES if holds_with_changes else OF_OUTCOME[outcome])


def _what_would_decide(effects: Sequence[Effect]) -> str:
    """One open effect that goes against the claim decides it, as do all if they go for it."""
    still_open = [one for one in effects if one.outcome(len(effects)) is Outcome.OPEN]
    needs = [(*one.repeats_needed(len(effects)), one.ours.over) for one in still_open]
    count, over = min(
        max((in_favour, over) for in_favour, _, over in needs),
        min((against, over) for _, against, over in needs),
    )
    unit = "corpora of these sizes" if over == intervals.DOCUMENTS else over
    if count == math.inf:
        return f"even {intervals.MOST_REPEATS:,} {unit} might not decide it"
    return f"about {count} {unit} would decide it"
