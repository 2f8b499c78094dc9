"""The claims that rest on Table 1 of the MRD paper."""

from collections.abc import Collection, Iterable

from mrd.report import evidence, intervals
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Effect, Evidence, Missing
from mrd.report.experiments import draws, table1
from mrd.report.experiments.table1 import CORPORA, METRICS, PAPER
from mrd.store.records import Record

AS_PRINTED = "DDSC-MRD as printed"
DDSC = [row for row in PAPER if row.startswith("DDSC")]
# How the SHA-256 of each of the authors' archives starts.
ARCHIVES = {"bbc-fulltext.zip": "a351031a62325b3d", "bbcsport-fulltext.zip": "3c9a8cec47cc153a"}


def _averages(found: Evidence, rows: Iterable[str], metric: str) -> dict[str, intervals.Scores]:
    scores = found.scores(rows, [*CORPORA.values()], metric)
    if not all(one.on_halves for one in scores.values()):
        found.doubts.append("some runs scored no halves of the documents: delete and repeat them")
    return scores


def _leads(found: Evidence, leaders: Collection[str], rows: Iterable[str]) -> list[Effect]:
    return [
        effect
        for metric in METRICS
        for effect in evidence.leads(
            metric.upper(), leaders, _averages(found, rows, metric), table1.paper_averages(metric)
        )
    ]


def ddsc_leads(found: Evidence) -> list[Effect]:
    return _leads(found, DDSC, PAPER)


def mrd_is_the_best_distance(found: Evidence) -> list[Effect]:
    """MRD's options were chosen on the paper's corpora, so it must lead on unseen topics too."""
    effects, drawn = _leads(found, ["DDSC-MRD"], DDSC), draws.split(found.grid)[1]
    for metric in METRICS:
        if (scores := draws.shared(drawn, DDSC, metric))["DDSC-MRD"].by_repeat:
            found.used += [run for run in drawn.runs if run.row in DDSC]
            effects += evidence.leads(f"{metric.upper()} on unseen topics", ["DDSC-MRD"], scores)
    return effects


def _reaches_the_paper(found: Evidence, row: str) -> list[Effect]:
    """Both scores are adjusted for chance, so their zero is that of a random clustering."""
    return [
        Effect(
            f"{row}: average {metric.upper()}",
            intervals.level(_averages(found, [row], metric)[row]),
            table1.paper_averages(metric)["DDSC-MRD"],
            is_score=True,
        )
        for metric in METRICS
    ]


def _main_row_is_as_printed(found: Evidence) -> bool:
    """Whether DDSC-MRD has the printed algorithm's dense graph, as it does at budget=paper."""
    taus = {run.config["task"]["tau"] for run in found.grid.firsts if run.row == "DDSC-MRD"}
    return taus == {None}


def as_printed(found: Evidence) -> list[Effect]:
    return _reaches_the_paper(found, "DDSC-MRD" if _main_row_is_as_printed(found) else AS_PRINTED)


def with_our_recipe(found: Evidence) -> list[Effect]:
    if _main_row_is_as_printed(found):
        raise Missing("no run has our recipe")
    return _reaches_the_paper(found, "DDSC-MRD")


def mrd_is_cheaper(found: Evidence) -> list[Effect]:
    """The corpora are the repeats here, since seeds share their distances."""
    ours, theirs = (
        table1.seconds([found.cell(row, corpus) for corpus in CORPORA.values()])
        for row in ("DDSC-MRD", "DDSC-Wasserstein")
    )
    if len({run.provenance["hardware"]["processor"] for run in found.used}) > 1:
        found.doubts.append("its runs had unlike processors")
    logarithms = [evidence.log(slow / fast) for slow, fast in zip(theirs, ours, strict=True)]
    label = "Times as fast for all pairs, with compiled code for MRD"
    return [Effect(label, intervals.mean(logarithms, intervals.CORPORA), scale=evidence.TIMES)]


def _substitutes(run: Record) -> dict[str, str]:
    read = run.provenance["data"].items()
    return (
        dict.fromkeys(run.provenance["materials"], "weights")
        | {"our own Reuters subset": "data"}
        | ({"copies clustered as one": "recipe"} if run.metrics.get("duplicates") else {})
        | {
            f"another {name}": "data"
            for name, sha in read
            if not sha.startswith(ARCHIVES.get(name, ""))
        }
    )


PROTOCOL = Protocol(
    data={"dataset.per_topic": None, "dataset.abstracts": True},
    recipe={"task.words": 16, "task.weights": "none", "task.tau": None, "task.gamma": None}
    | {"task.embedding": "eigenvectors", "task.pairs": "all", "task.n_clusters": None}
    | {"task.summary": None}
    | {"distance.reduction": "sum", "distance.solver": "search", "distance.weights": [0.5, 0.5]}
    | {"distance.kernel": "Gaussian", "distance.kernel.bandwidth": "mean"}
    | {"distance.kernel.scale": 1},
    substitutes=_substitutes,
    tuned=lambda run: (
        (["the shared recipe, on BBCSport"] if table1.has_tuned_recipe(run) else [])
        + (["each distance's options"] if table1.has_tuned_distance(run) else [])
    ),
)
CLAIMS = tuple(
    Claim("MRD", text, measure, PROTOCOL, seeds)
    for text, measure, seeds in (
        ("DDSC beats the other clustering methods", ddsc_leads, 5),
        ("MRD is DDSC's best distance", mrd_is_the_best_distance, 5),
        ("Algorithm 3, as printed, scores 0.728 / 0.740", as_printed, 5),
        ("DDSC with MRD can reach the paper's score, with our recipe", with_our_recipe, 5),
        ("MRD costs less than Wasserstein", mrd_is_cheaper, len(CORPORA)),
    )
)
