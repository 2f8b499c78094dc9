"""Every claim's verdict at its best budget, and the tables and sentences that state them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mrd.report import claims, intervals, sections
from mrd.report.claims import Claim, Judgement
from mrd.report.evidence import Effect
from mrd.report.experiments.catalogue import EXPERIMENTS
from mrd.report.render.table import Table
from mrd.report.sections import YOURS, Series

BEST_BUDGETS = ("paper", "extended")  # Any other comes after these.
TITLE = "The papers' claims"


class Line(NamedTuple):
    judgement: Judgement
    is_yours: bool = False  # Whether it judges a user's runs that stand beside published ones.
    view: str = ""

    @property
    def basis(self) -> str:
        """Which runs these are, such as "yours, budget=cpu"."""
        budget = f"budget={self.judgement.budget}" if self.judgement.budget else ""
        return ", ".join(filter(None, [YOURS if self.is_yours else "", budget, self.view]))


class Verdict(NamedTuple):
    claim: Claim
    experiment: str
    best: Line
    others: Sequence[Line]  # other views, other budgets, and then a user's runs

    @property
    def lines(self) -> list[Line]:
        return [self.best, *self.others]

    @property
    def name(self) -> str:
        return f"{self.claim.paper} paper: {self.claim.text}"


def judge_all(found: Mapping[str, Series]) -> list[Verdict]:
    return [
        _verdict(claim, name, {"": []} | found.get(name, {}))
        for name, experiment in EXPERIMENTS.items()
        for claim in experiment.claims
    ]


def _verdict(claim: Claim, experiment: str, series: Series) -> Verdict:
    """The best line has the largest budget with enough seeds, whatever its verdict."""
    lines = []
    for mark, runs in series.items():
        grid = sections.grid_of(experiment, runs)
        for name, view in claim.views.items():
            lines.append(Line(claims.judge(claim, view(grid)), mark.startswith(YOURS), name))
    tested = [line for line in lines if line.judgement.verdict != claims.NOT_TESTED]
    tested.sort(key=lambda line: (line.is_yours, *_rank(line.judgement)))
    if all(line.is_yours for line in tested):
        tested.insert(0, lines[0]._replace(view=""))
    return Verdict(claim, experiment, tested[0], tested[1:])


def _rank(judgement: Judgement) -> tuple[bool, int]:
    place = [*BEST_BUDGETS, judgement.budget].index(judgement.budget)
    return judgement.verdict == claims.TOO_FEW, place


def summary(verdicts: Sequence[Verdict]) -> list[str]:
    """The report's opening paragraphs."""
    counts = Counter(verdict.best.judgement.verdict for verdict in verdicts)
    holding = counts[claims.REPRODUCED] + counts[claims.WITH_CHANGES]
    groups = [
        (holding, "holds", "hold"),
        (counts[claims.SMALLER], "is smaller than claimed", "are smaller than claimed"),
        (counts[claims.NOT_REPRODUCED], "is not reproduced", "are not reproduced"),
        (counts[claims.INCONCLUSIVE], "is inconclusive", "are inconclusive"),
        (counts[claims.TOO_FEW], "has too few runs", "have too few runs"),
        (counts[claims.NOT_TESTED], "is not tested", "are not tested"),
    ]
    tally = [f"{count} {one if count == 1 else many}" for count, one, many in groups if count]
    paragraphs = [f"Of {len(verdicts)} claims from the two papers, {_listed(tally)}."]
    for kinds, opening in (
        ([claims.REPRODUCED, claims.WITH_CHANGES], "Our runs bear these out:"),
        ([claims.SMALLER], "Our runs rule out effects as large as the papers' for these:"),
        ([claims.NOT_REPRODUCED], "Our runs contradict these:"),
    ):
        if named := [one.claim.text for one in verdicts if one.best.judgement.verdict in kinds]:
            paragraphs.append(f"{opening} {'; '.join(named)}.")
    if changed := sum(bool(verdict.best.judgement.changes) for verdict in verdicts):
        paragraphs.append(
            f"For {changed} of the claims our runs depart from the paper's protocol, by less "
            "training, other data or another recipe. A verdict speaks for those runs alone, and "
            "its experiment's section names each change."
        )
    return paragraphs


def _listed(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _named_lines(verdicts: Sequence[Verdict]) -> Iterator[tuple[str, Verdict, Line]]:
    """Only a claim's first line has its name."""
    for verdict in verdicts:
        for line in verdict.lines:
            yield verdict.name if line is verdict.best else "", verdict, line


def table(verdicts: Sequence[Verdict]) -> Table:
    header = ["Paper and claim", "Runs", "Deciding comparison", "Paper", "Ours", "Verdict"]
    rows = []
    for name, _, line in _named_lines(verdicts):
        judgement, effect = line.judgement, line.judgement.deciding()
        measured = [effect.label, effect.paper_text(), effect.ours_text()] if effect else [""] * 3
        stated = ": ".join(filter(None, [judgement.verdict, judgement.remark]))
        rows.append([name, line.basis, *measured, stated])
    notes = [
        f"Brackets hold a {intervals.CONFIDENCE:.0%} t interval: over documents for clustering, "
        "and else over seeds, paired where runs share them.",
        "A claim's first line has its largest budget with enough seeds. Of several comparisons, "
        "the one shown is the least favourable of those that decide the verdict.",
    ]
    data = [_data(verdict, line) for _, verdict, line in _named_lines(verdicts)]
    return Table(TITLE, header, rows, notes, data, (0.2, 0.1, 0.24, 0.1, 0.14, 0.16))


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
    } | (_numbers(effect) if effect else {})


def _numbers(effect: Effect) -> dict[str, object]:
    low, mean, high = effect.scale.shown(effect.interval)
    return {
        "paper": None if effect.paper is None else effect.scale.convert(effect.paper),
        "ours": mean,
        "low": low if math.isfinite(low) else None,
        "high": high if math.isfinite(high) else None,
        "interval_over": effect.ours.over,
        "repeats": effect.ours.runs,
    }


def comparisons(verdicts: Sequence[Verdict]) -> Table:
    """Every effect of every line, and not only the one that decides."""
    header = ["Paper and claim", "Runs", "Comparison", "Paper", "Ours", "By itself"]
    rows, data = [], []
    for name, verdict, line in _named_lines(verdicts):
        judgement, first = line.judgement, [name, line.basis]
        for effect, outcome in zip(judgement.effects, judgement.outcomes(), strict=True):
            stated = claims.OF_OUTCOME[outcome]
            stated = claims.TOO_FEW if effect.ours.runs < verdict.claim.seeds else stated
            rows.append([*first, effect.label, effect.paper_text(), effect.ours_text(), stated])
            labels = zip(header[:3], [verdict.name, line.basis, effect.label], strict=True)
            data.append(dict[str, object](labels) | {header[-1]: stated} | _numbers(effect))
            first = ["", ""]
    note = (
        "A comparison counts against a claim only if it does so with a wider interval, which "
        "allows for the number of the claim's comparisons (Bonferroni)."
    )
    widths = 0.2, 0.1, 0.28, 0.1, 0.14, 0.12
    return Table("Every comparison behind the verdicts", header, rows, [note], data, widths)


def changes(verdicts: Sequence[Verdict]) -> Table:
    header = ["Paper and claim", "Runs", "Changes from the paper", "Chosen on the scored labels"]
    rows, data = [], []
    for name, verdict, line in _named_lines(verdicts):
        judgement = line.judgement
        if judgement.effects and (name or line.view in ("", verdict.best.view)):
            rest = [line._replace(view="").basis, judgement.changes or "None", judgement.tuned]
            rows.append([name, *rest])
            data.append(dict[str, object](zip(header, [verdict.name, *rest], strict=True)))
    return Table("Changes from the papers", header, rows, [], data, (0.2, 0.1, 0.45, 0.2))
