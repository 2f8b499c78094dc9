"""The claims of the RSD paper's appendix."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from statistics import fmean

from mrd.report import claims, intervals
from mrd.report.cells import Grid
from mrd.report.claims import HIGHER_BY, LOWER_BY, Claim, Effect, Evidence, Missing, Reading
from mrd.report.intervals import Scores
from mrd.report.papers import layouts
from mrd.report.papers import rsd_paper as rsd
from mrd.store.records import Record

CHANGED = 0.1  # the share by which a norm or an error must move


def _at_the_best_step(grid: Grid) -> Grid:
    """Runs note their curve only under their own statistics, so all must have the same."""
    view = rsd.under(grid.runs[0].config["task"]["statistics"], grid) if grid.cells else grid
    noted = view.where(lambda run: "oracle_mae" in run.metrics)
    return noted.with_metrics(lambda run: {"mae": run.metrics["oracle_mae"]})


# The first has the statistics of the authors' code. Only the error is noted during training.
READINGS = {f"{kind} statistics": Reading(partial(rsd.under, kind)) for kind in rsd.STATISTICS}
_OF_ERRORS = READINGS | {"the best step, by target labels": Reading(_at_the_best_step)}


def batch_norm_harms(evidence: Evidence) -> list[Effect]:
    """Smaller images and another data set give other errors, so all leads here are relative."""
    effects = []
    for row in ("Source only", "DANN"):
        errors = evidence.scores([row, f"{row} with BN"], rsd.DSPRITES, "mae")
        effects += claims.leads("error", [row], errors, rsd.TABLE1.means(-1), scale=LOWER_BY)
    return effects


def _in_table2(
    evidence: Evidence, rows: Sequence[str], metric: str, convert: Callable[[float], float] = float
) -> tuple[dict[str, Scores], dict[str, float]]:
    """Our scores and the paper's, as averages over three transfers."""
    ours = evidence.scores(rows, rsd.table2_transfers(evidence.grid), metric)
    return (
        {row: scores.mapped(convert) for row, scores in ours.items()},
        {row: convert(rsd.table2_averages(metric)[row]) for row in rows},
    )


def rsd_leads(evidence: Evidence) -> list[Effect]:
    return claims.leads(
        "error", ["RSD"], *_in_table2(evidence, [*rsd.TABLE2.printed], "mae"), scale=LOWER_BY
    )


def angles_differ(evidence: Evidence) -> list[Effect]:
    """Ratios mean something near zero, which the first angle is, and the last one's cosine."""
    rows = "Geodesic", "RSD"
    first = _in_table2(evidence, rows, "first_cosine", lambda cosine: math.acos(min(cosine, 1)))
    last = _in_table2(evidence, rows, "last_cosine")
    return [
        *claims.leads("the first angle", ["RSD"], *first, scale=LOWER_BY),
        *claims.leads("the last cosine", ["Geodesic"], *last, scale=HIGHER_BY, digits=4),
    ]


def _shared_transfers(evidence: Evidence, rows: Sequence[str]) -> list[str]:
    """The appendix does not say on which transfer it measured norms."""
    ran = (
        transfer
        for transfer in rsd.TRANSFERS.values()
        if all(evidence.grid.cell(row, transfer) for row in rows)
    )
    return [*ran] or ["C→N"]


def _gap(what: str, scores: dict[str, Scores], pair: Sequence[str], digits: int) -> Effect:
    """By what share the higher of two rows lies above the lower."""
    logarithms = {row: scores[row].mapped(claims.log) for row in pair}
    if (gap := intervals.difference(*logarithms.values())).mean < 0:
        pair, gap = pair[::-1], gap._replace(mean=-gap.mean)
    means = (f"{fmean(scores[row].by_repeat.values()):.{digits}f} for {row}" for row in pair)
    label = f"Relative gap in {what}: {' against '.join(means)}"
    return Effect(label, gap, scale=HIGHER_BY, bar=math.log(1 + CHANGED))


def norm_matters(evidence: Evidence) -> list[Effect]:
    """Any one pair of norms could show it, and only all of them together could refute it."""
    rows = [row for row in evidence.grid.rows() if row.startswith("Equation 8")]
    if len(rows) < 2:
        raise Missing("fewer than two norms were run")
    errors = evidence.scores(rows, _shared_transfers(evidence, rows), "mae")
    pairs = [*combinations(rows, 2)]
    gaps = [_gap("error", errors, pair, 2)._replace(picked_among=len(pairs)) for pair in pairs]
    return [max(gaps, key=lambda gap: (gap.outcome(), gap.interval.low))]


def adaptation_moves_the_norm(evidence: Evidence) -> list[Effect]:
    rows = ("Source only", "DANN", "AFN")
    norms = evidence.scores(rows, _shared_transfers(evidence, rows), "feature_norm")
    return [_gap("the features' norm", norms, [row, rows[0]], 0) for row in rows[1:]]


def _on_dsprites(run: Record) -> bool:
    return run.config["names"]["dataset"] == "dsprites"


def _substitutes(run: Record) -> dict[str, str]:
    task, is_sample = run.config["task"], "dsprites_subset.npz" in run.provenance["data"]
    is_unsquared = task["feature_norm"] is not None and task["feature_norm_power"] == 1
    changes = (
        ("a sample of dSprites", "data", is_sample),
        ("equation 8 on the norm, not its square", "recipe", is_unsquared),
        ("no search for AFN's weight, which the paper tunes", "recipe", task["method"] == "afn"),
    )
    return {text: kind for text, kind, applies in changes if applies}


def _weight(run: Record) -> float:
    """The published weight on the row's loss, or the run's own where none is published."""
    stated = {"RSD": 0.003 if rsd.column(run) in ("RC→T", "T→RC", "T→RL") else 0.001}
    stated |= {"DANN": 1, "DANN with BN": 1, "AFN": 0.05}
    return stated.get(run.row, run.config["task"]["weight"])


def _norm_weight(run: Record) -> float:
    task = run.config["task"]
    return 0.05 if task["feature_norm"] else task["feature_norm_weight"]


def _steps(run: Record) -> int:
    return 20000 if _on_dsprites(run) else 10000


def _tuned(run: Record) -> list[str]:
    has_our_schedule = run.config["task"]["optimiser"]["backbone_share"] == 1
    return ["the schedule and the weights, on C→N"] * (
        has_our_schedule and rsd.column(run) == "C→N"
    )


def _for_mpi3d(run: Record) -> dict[str, str]:
    return {"dSprites for MPI3D": "data"} | _substitutes(run) if _on_dsprites(run) else {}


_STATED = layouts.PROTOCOLS["rsd"]._replace(substitutes=_substitutes, tuned=_tuned)
_STATED = _STATED._replace(recipe={**_STATED.recipe, "task.weight": _weight})
PROTOCOL = _STATED._replace(budget={**_STATED.budget, "task.steps": _steps})
_ON_MPI3D = PROTOCOL._replace(substitutes=_for_mpi3d)
_OF_NORMS = _STATED._replace(recipe={**_STATED.recipe, "task.feature_norm_weight": _norm_weight})
_of_errors = partial(Claim, "RSD", seeds=6, readings=_OF_ERRORS)
_of_features = partial(Claim, "RSD", seeds=6, readings=READINGS)
TABLE1 = [
    _of_errors("Batch norm before the regressor raises the error", batch_norm_harms, PROTOCOL)
]
TABLE2 = [
    _of_errors("RSD's error is below geodesic's and source only's", rsd_leads, _ON_MPI3D),
    _of_features("RSD closes the first angle, and geodesic the last", angles_differ, _ON_MPI3D),
]
NORMS = [
    _of_errors("The error depends on the features' norm", norm_matters, _OF_NORMS),
    _of_features("DANN and AFN change the features' norm", adaptation_moves_the_norm, _OF_NORMS),
]
