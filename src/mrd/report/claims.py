"""From a claim's evidence, and the settings that its runs really had, to a verdict."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mrd.report import cells, origins
from mrd.report.cells import Grid
from mrd.report.evidence import CONFIDENCE, Evidence, Finding, Missing
from mrd.report.render.table import Table
from mrd.store.records import Record

REPRODUCED, WITH_CHANGES = "reproduced", "reproduced with changes"
INCONCLUSIVE, NOT_REPRODUCED, NOT_TESTED = "inconclusive", "not reproduced", "not tested"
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


class Claim(NamedTuple):
    text: str
    measure: Callable[[Evidence], Finding]
    protocol: Protocol


class Judgement(NamedTuple):
    measurement: str
    changes: str
    tuned: str
    verdict: str


def changes(runs: Sequence[Record], protocol: Protocol) -> str:
    found: dict[str, dict[str, dict[str, None]]] = {kind: {} for kind in KINDS}
    for run in runs:
        options = origins.options(run)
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


def judge(claim: Claim, grid: Grid) -> Judgement:
    evidence, verdict = Evidence(grid), None
    try:
        measurement, agrees = claim.measure(evidence)
    except Missing as missing:
        measurement, agrees, verdict = str(missing) if grid.cells else "no runs", None, NOT_TESTED
    runs = evidence.used
    if any(cells.is_generated(run) or run.config["budget"]["name"] == "smoke" for run in runs):
        return Judgement("only smoke runs or generated data", "", "", NOT_TESTED)
    if revised := origins.revised_code(runs):
        return Judgement(f"its runs are older than a fix to {revised[0]}", "", "", NOT_TESTED)
    if unlike := _unlike(runs, claim.protocol):
        measurement, agrees = f"{measurement}; but its runs differ in {', '.join(unlike)}", None
    changed = changes(runs, claim.protocol)
    outcomes = {True: WITH_CHANGES if changed else REPRODUCED, False: NOT_REPRODUCED}
    verdict = verdict or (INCONCLUSIVE if agrees is None else outcomes[agrees])
    tuned = origins.distinct(text for run in runs for text in claim.protocol.tuned(run))
    return Judgement(measurement, changed, tuned, verdict)


def table(judged: Sequence[tuple[str, str, Judgement]]) -> Table:
    """Each entry is a claim's text, its experiment and its judgement."""
    header = ["Paper and claim", "Experiment", "Our measurement", "Changes from the paper"]
    header += ["Chosen on the scored labels", "Verdict"]
    lines = [[text, experiment, *judgement] for text, experiment, judgement in judged]
    notes = [
        f"Brackets hold a {CONFIDENCE:.0%} t interval over seeds, paired where runs share them. It "
        "must clear the claim's bar for a verdict either way, and one run has none.",
        "A claim over several data sets needs runs on all. Of several comparisons, the one shown "
        "is the least favourable of those that decide the verdict.",
    ]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    return Table("The papers' claims", header, lines, notes, data, (0.2, 0, 0.25, 0.25, 0.15, 0.1))


def brief(verdicts: Table) -> Table:
    """The claims alone, gathered under their verdicts and papers."""
    lines = []
    for verdict in (REPRODUCED, WITH_CHANGES, NOT_REPRODUCED, INCONCLUSIVE, NOT_TESTED):
        found = [row[0].partition(": ") for row in verdicts.rows if row[-1] == verdict]
        for paper in dict.fromkeys(one[0] for one in found):
            lines.append([verdict, paper, " · ".join(one[2] for one in found if one[0] == paper)])
    return Table("The verdicts in brief", ["Verdict", "Paper", "Claims"], lines, [], [])
