"""The claims of the RSD paper's appendix."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from statistics import fmean

from mrd.report import evidence, intervals
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import HIGHER_BY, LOWER_BY, Effect, Evidence, Missing, Outcome
from mrd.report.experiments import rsd
from mrd.report.intervals import Scores
from mrd.store.records import Record

CHANGED = 0.1  # the share by which a norm or an error must move
# The verdict is under the statistics of the authors' code. The other kind stands beneath it.
VIEWS = {f"{kind} statistics": partial(rsd.under, kind) for kind in rsd.STATISTICS}


def _claim(text: str, measure: Callable[[Evidence], list[Effect]], protocol: Protocol) -> Claim:
    return Claim("RSD", text, measure, protocol, seeds=6, views=VIEWS)


def batch_norm_harms(found: Evidence) -> list[Effect]:
    """Smaller images and another data set give other errors, so all leads here are relative."""
    effects = []
    for row in ("Source only", "DANN"):
        errors = found.scores([row, f"{row} with BN"], rsd.DSPRITES, "mae")
        effects += evidence.leads("error", [row], errors, rsd.AVERAGES, scale=LOWER_BY)
    return effects


def _in_table2(
    found: Evidence, rows: Sequence[str], metric: str, convert: Callable[[float], float] = float
) -> tuple[dict[str, Scores], dict[str, float]]:
    """Our scores and the paper's, as averages over three transfers."""
    ours, paper = (
        found.scores(rows, rsd.table2_transfers(found.grid), metric),
        rsd.table2_averages(),
    )
    return (
        {row: scores.mapped(convert) for row, scores in ours.items()},
        {row: convert(paper[row][metric]) for row in rows},
    )


def rsd_leads(found: Evidence) -> list[Effect]:
    return evidence.leads("error", ["RSD"], *_in_table2(found, rsd.COMPARED, "mae"), scale=LOWER_BY)


def angles_differ(found: Evidence) -> list[Effect]:
    """Ratios mean something near zero, which the first angle is, and the last one's cosine."""
    rows = "Geodesic", "RSD"
    first = _in_table2(found, rows, "first_cosine", lambda cosine: math.acos(min(cosine, 1)))
    last = _in_table2(found, rows, "last_cosine")
    return [
        *evidence.leads("the first angle", ["RSD"], *first, scale=LOWER_BY),
        *evidence.leads("the last cosine", ["Geodesic"], *last, scale=HIGHER_BY, digits=4),
    ]


def _shared_transfers(found: Evidence, rows: Sequence[str]) -> list[str]:
    """The appendix does not say on which transfer it measured norms."""
    ran = (one for one in rsd.TRANSFERS.values() if all(found.grid.cell(row, one) for row in rows))
    return [*ran] or ["C→N"]


def _gap(what: str, scores: dict[str, Scores], pair: Sequence[str], digits: int) -> Effect:
    """By what share the higher of two rows lies above the lower."""
    logarithms = {row: scores[row].mapped(evidence.log) for row in pair}
    if (gap := intervals.difference(*logarithms.values())).mean < 0:
        pair, gap = pair[::-1], gap._replace(mean=-gap.mean)
    means = (f"{fmean(scores[row].by_repeat.values()):.{digits}f} for {row}" for row in pair)
    label = f"Relative gap in {what}: {' against '.join(means)}"
    return Effect(label, gap, scale=HIGHER_BY, bar=math.log(1 + CHANGED))


def norm_matters(found: Evidence) -> list[Effect]:
    """Any one pair of norms could show it, and only all of them together could refute it."""
    rows = [row for row in found.grid.rows() if row.startswith("Equation 8")]
    if len(rows) < 2:
        raise Missing("fewer than two norms were run")
    errors, pairs = (
        found.scores(rows, _shared_transfers(found, rows), "mae"),
        [*combinations(rows, 2)],
    )
    gaps = [_gap("error", errors, pair, 2)._replace(picked_among=len(pairs)) for pair in pairs]
    if holding := [gap for gap in gaps if gap.outcome() is Outcome.HOLDS]:
        return [max(holding, key=lambda gap: gap.interval.low)]
    # The pair that is nearest to showing it, or else the one that is furthest from refuting it.
    return [
        min(
            gaps,
            key=lambda gap: (
                gap.outcome() is Outcome.FAILS,
                gap.repeats_needed()[0],
                -gap.interval.high,
            ),
        )
    ]


def adaptation_moves_the_norm(found: Evidence) -> list[Effect]:
    rows = ("Source only", "DANN", "AFN")
    norms = found.scores(rows, _shared_transfers(found, rows), "feature_norm")
    return [_gap("the features' norm", norms, [row, rows[0]], 0) for row in rows[1:]]


def _on_dsprites(run: Record) -> bool:
    return run.config["names"]["dataset"] == "dsprites"


def _substitutes(run: Record) -> dict[str, str]:
    task, is_sample = run.config["task"], "dsprites_subset.npz" in run.provenance["data"]
    is_unsquared = rsd.wanted_norm(run) is not None and task["feature_norm_power"] == 1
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
    return 0.05 if rsd.wanted_norm(run) else run.config["task"]["feature_norm_weight"]


PROTOCOL = Protocol(
    budget={
        "task.steps": lambda run: 20000 if _on_dsprites(run) else 10000,
        "task.image_size": 224,
    },
    data={"dataset.train": None},
    weights={"task.backbone.name": "resnet18.tv_in1k", "task.backbone.pretrained": True}
    | {"task.backbone.path": None},
    recipe={"task.batch_size": 36, "task.statistics": "running", "task.precision": "float32"}
    | {"task.optimiser.learning_rate": 0.1, "task.optimiser.backbone_share": 0.1}
    | {"task.optimiser.decay": 0.0001, "task.optimiser.weight_decay": 0.001}
    | {"task.optimiser.warmup": 0, "task.optimiser.cooldown": 0}
    | {"task.optimiser.momentum": 0.9, "task.optimiser.nesterov": True, "task.weight": _weight},
    substitutes=_substitutes,
    tuned=lambda run: ["the schedule and the weights, on C→N"] if rsd.has_tuned_recipe(run) else [],
)
_ON_MPI3D = PROTOCOL._replace(
    substitutes=lambda run: (
        {"dSprites for MPI3D": "data"} | _substitutes(run) if _on_dsprites(run) else {}
    )
)
_OF_NORMS = PROTOCOL._replace(
    budget={**PROTOCOL.budget, "task.steps": 10000},
    recipe={**PROTOCOL.recipe, "task.feature_norm_weight": _norm_weight},
)
TABLE1 = (_claim("Batch norm before the regressor raises the error", batch_norm_harms, PROTOCOL),)
TABLE2 = (
    _claim("RSD's error is below geodesic's and source only's", rsd_leads, _ON_MPI3D),
    _claim("RSD closes the first angle, and geodesic the last", angles_differ, _ON_MPI3D),
)
NORMS = (
    _claim("The error depends on the features' norm", norm_matters, _OF_NORMS),
    _claim("DANN and AFN change the features' norm", adaptation_moves_the_norm, _OF_NORMS),
)
