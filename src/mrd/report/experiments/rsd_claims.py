"""The claims of the RSD paper's appendix."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations

from mrd.report import evidence
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Evidence, Finding, Missing
from mrd.report.experiments import rsd
from mrd.store.records import Record

CHANGED = 0.1  # the share by which a norm or an error must move
STAND_INS = ("C→N", "C→S", "N→S")  # for Table 2, where MPI3D is not at hand


def _both_ways(measure: Callable[[Evidence], Finding], found: Evidence) -> Finding:
    """The verdict is under the statistics of the authors' code. The other kind stands beside it."""
    findings: dict[str, Finding] = {}
    for statistics in rsd.STATISTICS:
        view = Evidence(rsd.under(statistics, found.grid))
        try:
            findings[statistics] = measure(view)
        except Missing:  # These runs have the metric under the other kind of statistics alone.
            if statistics == rsd.STATISTICS[-1] and not findings:
                raise
        else:
            found.used = found.used or view.used
    (first, (text, agrees)), *others = findings.items()
    for statistics, other in others:
        outcome = {True: "holds", False: "fails", None: "is open"}[other.agrees]
        text += f". With {statistics} statistics it {outcome}: {other.measurement}"
    return Finding(f"with {first} statistics, {text}", agrees)


def _claim(text: str, measure: Callable[[Evidence], Finding], protocol: Protocol) -> Claim:
    return Claim(f"RSD: {text}", partial(_both_ways, measure), protocol)


def batch_norm_harms(found: Evidence) -> Finding:
    errors = found.scores(rsd.PAPER_TABLE1, rsd.DSPRITES, "mae")
    return evidence.together(
        {
            name: evidence.leads(
                ["without"], {"without": errors[row], "with": errors[f"{row} with BN"]}, lower=True
            )
            for name, row in (("source only", "Source only"), ("DANN", "DANN"))
        }
    )


def _table2_transfers(found: Evidence) -> Sequence[str]:
    paper = [*rsd.PAPER_TABLE2]
    return paper if all(all(found.grid.line(row, paper)) for row in rsd.COMPARED) else STAND_INS


def rsd_leads(found: Evidence) -> Finding:
    errors = found.scores(rsd.COMPARED, _table2_transfers(found), "mae")
    return evidence.leads(["RSD"], errors, lower=True)


def angles_differ(found: Evidence) -> Finding:
    def closes(end: str, row: str) -> Finding:
        cosines = found.scores(("Geodesic", "RSD"), _table2_transfers(found), f"{end}_cosine")
        return evidence.leads([row], cosines, digits=4)

    return evidence.together(
        {"first cosine": closes("first", "RSD"), "last": closes("last", "Geodesic")}
    )


def _shared_transfers(found: Evidence, rows: Sequence[str]) -> list[str]:
    """The appendix does not say on which transfer it measured norms."""
    ran = (one for one in rsd.TRANSFERS.values() if all(found.grid.cell(row, one) for row in rows))
    return [*ran] or ["C→N"]


def _moves(
    scores: dict[str, evidence.Scores], one: str, other: str, confidence: float
) -> bool | None:
    a, b = ({seed: math.log(x) for seed, x in scores[row].items()} for row in (one, other))
    return evidence.difference(a, b, confidence).beyond(math.log(1 + CHANGED))


def norm_matters(found: Evidence) -> Finding:
    rows = [row for row in found.grid.rows() if row.startswith("Equation 8")]
    if len(rows) < 2:
        raise Missing("fewer than two norms were run")
    errors = found.scores(rows, _shared_transfers(found, rows), "mae")
    pairs = [*combinations(rows, 2)]
    confidence = 1 - (1 - evidence.CONFIDENCE) / len(pairs)  # Any one pair could decide the claim.
    means = sorted((evidence.mean(one.values()) for one in errors.values()), key=lambda x: x.mean)
    return Finding(
        f"the error goes from {means[0]:.2f} to {means[-1]:.2f}",
        evidence.any_of(_moves(errors, one, other, confidence) for one, other in pairs),
    )


def adaptation_moves_the_norm(found: Evidence) -> Finding:
    rows = ("Source only", "DANN", "AFN")
    norms = found.scores(rows, _shared_transfers(found, rows), "feature_norm")
    text = ", ".join(f"{row} {evidence.mean(one.values()):.0f}" for row, one in norms.items())
    moved = (_moves(norms, row, rows[0], evidence.CONFIDENCE) for row in rows[1:])
    return Finding(text, evidence.all_of(moved))


def _on_dsprites(run: Record) -> bool:
    return run.config["names"]["dataset"] == "dsprites"


def _substitutes(run: Record) -> dict[str, str]:
    subset = "dsprites_subset.npz" in run.provenance["data"]
    return ({"a sample of dSprites": "data"} if subset else {}) | (
        {"equation 8 on the norm, not its square": "recipe"}
        if rsd.wanted_norm(run) and run.config["task"]["feature_norm_power"] == 1
        else {}
    )


def _weight(run: Record) -> float:
    """The published weight on the row's loss, or the run's own where none is published."""
    stated = {"RSD": 0.003 if rsd.column(run) in ("RC→T", "T→RC", "T→RL") else 0.001}
    stated |= {"DANN": 1, "DANN with BN": 1, "AFN": 0.05}
    return stated.get(run.row, run.config["task"]["weight"])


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
    recipe={**PROTOCOL.recipe, "task.feature_norm_weight": 0.05},
)
TABLE1 = (_claim("batch norm before the regressor raises the error", batch_norm_harms, PROTOCOL),)
TABLE2 = (
    _claim("its error is below geodesic's and source only's", rsd_leads, _ON_MPI3D),
    _claim("it closes the first angle, geodesic the last", angles_differ, _ON_MPI3D),
)
NORMS = (
    _claim("the error depends on the features' norm", norm_matters, _OF_NORMS),
    _claim("DANN and AFN change that norm", adaptation_moves_the_norm, PROTOCOL),
)
