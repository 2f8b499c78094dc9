"""Every claim's verdict over its readings, and the tables and sentences that state them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from mrd.report import claims, intervals, sections
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Judgement
from mrd.report.origins import YOURS
from mrd.report.render.table import Table
from mrd.report.sections import Series

BEST_BUDGETS = ("paper", "extended")  # Any other comes after these.
TITLE = "The papers' claims"
READINGS = "-readings"  # The experiment with this suffix has further runs for another's claims.
HOLDING = (claims.REPRODUCED, claims.WITH_CHANGES)
# The verdicts against a claim, from the harshest to the mildest.
MILDNESS = {claims.NOT_REPRODUCED: 0, claims.NO_LEAD: 1, claims.SMALLER: 1, claims.INCONCLUSIVE: 2}
MOST_LINES = 5  # of a claim's published runs. The table of its comparisons has them all.


class Line(NamedTuple):
    judgement: Judgement
    is_yours: bool = False  # Whether it judges a user's runs that stand beside published ones.
    reading: str = ""

    @property
    def basis(self) -> str:
        """Which runs these are, such as "yours, budget=cpu"."""
        budget = f"budget={self.judgement.budget}" if self.judgement.budget else ""
        return ", ".join(filter(None, [YOURS if self.is_yours else "", budget, self.reading]))


class Verdict(NamedTuple):
    claim: Claim
    experiment: str
    best: Line
    lines: Sequence[Line]  # The first is `best` by itself. A user's runs come last.

    @property
    def others(self) -> list[Line]:
        """The lines that are shown beneath the verdict."""
        published = [line for line in self.lines[1:] if not line.is_yours]
        shown = published if len(published) < MOST_LINES else published[:1]
        return shown + [line for line in self.lines[1:] if line.is_yours]

    @property
    def name(self) -> str:
        return f"{self.claim.paper} paper: {self.claim.text}"


def judge_all(by_experiment: Mapping[str, Series]) -> list[Verdict]:
    judged = []
    for name, experiment in EXPERIMENTS.items():
        parts = by_experiment.get(name, {}), by_experiment.get(name + READINGS, {})
        grids = {
            mark: sections.grid_of(name, [run for part in parts for run in part.get(mark, [])])
            for mark in ("", *parts[0], *parts[1])
        }
        judged += [_verdict(claim, name, grids) for claim in experiment.claims]
    return judged


def _verdict(claim: Claim, experiment: str, grids: Mapping[str, Grid]) -> Verdict:
    """Each reading counts at its largest budget with enough seeds, whatever it shows there."""
    lines = [
        Line(claims.judge(claim, reading, grid), mark.startswith(YOURS), name)
        for name, reading in claim.readings.items()
        for mark, grid in grids.items()
    ]
    tested = [line for line in lines if line.judgement.verdict != claims.NOT_TESTED]
    tested.sort(key=_rank)
    if all(line.is_yours for line in tested):
        tested.insert(0, lines[0]._replace(reading=""))
    counting = {line.reading: line for line in reversed(tested) if not line.is_yours}
    ordered = [counting[name] for name in claim.readings if name in counting] or tested[:1]
    first, judgement = _over_readings(ordered, len(claim.readings))
    best = first[0]._replace(judgement=judgement)
    return Verdict(claim, experiment, best, first + [line for line in tested if line not in first])


def _over_readings(lines: Sequence[Line], readings: int) -> tuple[list[Line], Judgement]:
    """The lines that show the verdict, and the verdict. Only all readings settle a claim."""
    holding = [line for line in lines if line.judgement.verdict in HOLDING]
    others = [line for line in lines if line.judgement.verdict in MILDNESS]
    if holding and others:
        names = _joined([line.reading for line in holding])
        remark = f"{len(holding)} of {readings}, namely {names}"
        # The narrowest success and the harshest verdict show how much the reading matters.
        shown = [min(holding, key=_margin), min(others, key=_mildness)]
        return shown, shown[0].judgement._replace(verdict=claims.SOME_READINGS, remark=remark)
    if not (decided := holding + others):
        return [lines[0]], lines[0].judgement
    if len(decided) < readings:
        remark = f"{len(decided)} of its {readings} readings"
        return decided[:1], decided[0].judgement._replace(verdict=claims.TOO_FEW, remark=remark)
    mildest = max(decided, key=_mildness)
    return [mildest], mildest.judgement


def _rank(line: Line) -> tuple[bool, bool, int]:
    verdict, budget = line.judgement.verdict, line.judgement.budget
    return line.is_yours, verdict == claims.TOO_FEW, [*BEST_BUDGETS, budget].index(budget)


def _margin(line: Line) -> float:
    return min(effect.margin for effect in line.judgement.effects)


def _mildness(line: Line) -> int:
    return MILDNESS.get(line.judgement.verdict, 0)


def _joined(names: Sequence[str]) -> str:
    """Names that differ only in a last number are joined, as in "τ = 5, 10, 20"."""
    groups = groupby(names, lambda name: name.rstrip("0123456789."))
    return "; ".join(
        start + ", ".join(name.removeprefix(start) for name in same) for start, same in groups
    )


def summary(verdicts: Sequence[Verdict]) -> list[str]:
    """The report's opening paragraphs."""
    named: dict[str, list[str]] = {kind: [] for kind in claims.VERDICTS + claims.UNDECIDED}
    for verdict in verdicts:
        named[verdict.best.judgement.verdict].append(verdict.claim.text)
    tally = ", ".join(f"{kind} ({len(texts)})" for kind, texts in named.items() if texts)
    paragraphs = [f"Verdicts on {len(verdicts)} claims from the two papers: {tally}."]
    decided = ((kind, named[kind]) for kind in claims.VERDICTS)
    paragraphs += [f"{kind.capitalize()}: {'; '.join(texts)}." for kind, texts in decided if texts]
    if changed := sum(bool(verdict.best.judgement.changes) for verdict in verdicts):
        paragraphs.append(
            f"For {changed} of the claims our runs depart from the paper's protocol, by less "
            "training, other data or another recipe. A verdict speaks for those runs alone, and "
            "its experiment's section names each change."
        )
    return paragraphs


def _named_lines(
    verdicts: Sequence[Verdict], *, every: bool = True
) -> Iterator[tuple[str, Verdict, Line]]:
    """Only a claim's first line has its name."""
    for verdict in verdicts:
        for place, line in enumerate(verdict.lines if every else [verdict.best, *verdict.others]):
            yield "" if place else verdict.name, verdict, line


def table(verdicts: Sequence[Verdict]) -> Table:
    header = ["Paper and claim", "Runs", "Deciding comparison", "Paper", "Ours", "Verdict"]
    rows = []
    for name, _, line in _named_lines(verdicts, every=False):
        judgement, effect = line.judgement, line.judgement.deciding()
        measured = [effect.label, effect.paper_text(), effect.ours_text()] if effect else [""] * 3
        rows.append([name, line.basis, *measured, judgement.stated])
    notes = [
        f"Brackets hold a {intervals.CONFIDENCE:.0%} t interval: over documents for clustering, "
        "and else over seeds, paired where runs share them.",
        "A claim's first line has its verdict over all readings, with the numbers of the one that "
        "it names. Of several comparisons, it shows the one that decided the verdict. That refutes "
        "the claim only if Bonferroni's interval, which is wider than the one shown, is below 0.",
    ]
    data = [_data(claim, line) for claim in verdicts for line in (claim.best, *claim.lines[1:])]
    return Table(TITLE, header, rows, notes, data, (0.17, 0.15, 0.22, 0.1, 0.14, 0.22))


def _data(verdict: Verdict, line: Line) -> dict[str, object]:
    judgement, effect = line.judgement, line.judgement.deciding()
    return {
        "Paper and claim": verdict.name,
        "Experiment": verdict.experiment,
        "Runs": line.basis,
        "Our measurement": f"{effect.label}: {effect.ours_text()}" if effect else "",
        "Changes from the paper": judgement.changes,
        "Chosen on the scored labels": judgement.tuned,
        "Verdict": judgement.verdict,
        "Remark": judgement.remark,
    } | (effect.numbers() if effect else {})


def comparisons(verdicts: Sequence[Verdict]) -> Table:
    """Every effect of every line, and not only the one that decides."""
    header = ["Paper and claim", "Runs", "Comparison", "Paper", "Ours", "By itself"]
    rows, data = [], []
    for name, verdict, line in _named_lines(verdicts):
        judgement, first = line.judgement, [name, line.basis]
        for effect, outcome in zip(judgement.effects, judgement.outcomes(), strict=True):
            stated = claims.OF_OUTCOME[outcome]
            stated = claims.TOO_FEW if judgement.verdict == claims.TOO_FEW else stated
            rows.append([*first, effect.label, effect.paper_text(), effect.ours_text(), stated])
            labels = zip(header[:3], [verdict.name, line.basis, effect.label], strict=True)
            data.append(dict[str, object](labels) | {header[-1]: stated} | effect.numbers())
            first = ["", ""]
    note = (
        "A comparison counts against a claim only if it does so with a wider interval, which "
        "allows for the number of the claim's comparisons (Bonferroni)."
    )
    widths = 0.15, 0.19, 0.28, 0.1, 0.16, 0.12
    return Table("Every comparison behind the verdicts", header, rows, [note], data, widths)


def changes(verdicts: Sequence[Verdict]) -> Table:
    header = ["Paper and claim", "Runs", "Changes from the paper", "Chosen on the scored labels"]
    rows, data, said = [], [], set()
    for name, verdict, line in _named_lines(verdicts):
        judgement = line.judgement
        key = verdict.name, line.is_yours, judgement.budget, judgement.changes, judgement.tuned
        if judgement.effects and key not in said:  # Many readings have the same changes.
            said.add(key)
            rest = [line.basis, judgement.changes or "None", judgement.tuned]
            rows.append([name, *rest])
            data.append(dict[str, object](zip(header, [verdict.name, *rest], strict=True)))
    return Table("Changes from the papers", header, rows, [], data, (0.17, 0.16, 0.45, 0.2))
