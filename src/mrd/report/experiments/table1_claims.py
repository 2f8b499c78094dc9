"""The claims that rest on Table 1 of the MRD paper."""

from collections.abc import Collection, Iterable
from functools import partial

from mrd.report import evidence, intervals, papers
from mrd.report.claims import Claim, Reading, with_rows
from mrd.report.evidence import Effect, Evidence, Missing
from mrd.report.experiments import draws
from mrd.store.records import Record

LAYOUT = papers.LAYOUTS["table1"]
CORPORA = [*draws.CORPORA.values()]
ROWS = [row for row in LAYOUT.printed if "*" not in row]
DDSC = [row for row in ROWS if row.startswith("DDSC")]
# How the SHA-256 of each of the authors' archives starts.
ARCHIVES = {"bbc-fulltext.zip": "a351031a62325b3d", "bbcsport-fulltext.zip": "3c9a8cec47cc153a"}


def averages(metric: str) -> dict[str, float]:
    means = LAYOUT.means({"ami": -2, "ari": -1}[metric])
    return {row: means[row] for row in ROWS}


def _scores(found: Evidence, rows: Iterable[str], metric: str) -> dict[str, intervals.Scores]:
    scores = found.scores(rows, CORPORA, metric)
    if not all(one.on_halves for one in scores.values()):
        found.doubts.append("some runs scored no halves of the documents: delete and repeat them")
    return scores


def _leads(leaders: Collection[str], rows: Iterable[str], found: Evidence) -> list[Effect]:
    return [
        effect
        for name, metric in draws.METRICS.items()
        for effect in evidence.leads(name, leaders, _scores(found, rows, metric), averages(metric))
    ]


def mrd_is_the_best_distance(found: Evidence) -> list[Effect]:
    """Our recipe was chosen on the paper's corpora, so there MRD must lead on unseen topics too."""
    effects = _leads(["DDSC-MRD"], DDSC, found)
    unseen = found.grid.where(draws.is_one).runs
    drawn = {row: [run for run in unseen if run.row == row] for row in DDSC}
    if all(drawn.values()):
        found.used += [run for runs in drawn.values() for run in runs]
        for name, metric in draws.METRICS.items():
            scores = {row: intervals.over_data(runs, metric) for row, runs in drawn.items()}
            effects += evidence.leads(f"{name} on unseen topics", ["DDSC-MRD"], scores)
    return effects


def reaches_the_paper(found: Evidence) -> list[Effect]:
    """Both scores are adjusted for chance, so their zero is that of a random clustering."""
    return [
        Effect(
            f"DDSC-MRD's average {name}",
            intervals.level(_scores(found, ["DDSC-MRD"], metric)["DDSC-MRD"]),
            averages(metric)["DDSC-MRD"],
            is_score=True,
        )
        for name, metric in draws.METRICS.items()
    ]


def with_our_recipe(found: Evidence) -> list[Effect]:
    effects = reaches_the_paper(found)
    if not any(map(_has_our_recipe, found.used)):
        raise Missing("no run has our recipe")
    return effects


def _has_our_recipe(run: Record) -> bool:
    """A literal reading of Algorithm 3 has neither the diffusion nor another rule for edges."""
    task = run.config["task"]
    return task["embedding"] != "eigenvectors" or task["edges"] != "average"


def _tuned(run: Record) -> list[str]:
    dataset, distance = run.config["names"]["dataset"], run.config["names"]["distance"]
    is_searched = distance in ("mrd", "debiased", "mmd", "sinkhorn", "wasserstein")
    choices = {
        "the shared recipe, on BBCSport": dataset == "bbcsport",
        "the options of our own distances": is_searched and dataset in draws.CORPORA,
    }
    return [text for text, applies in choices.items() if applies and _has_our_recipe(run)]


def _substitutes(run: Record) -> dict[str, str]:
    read = run.provenance["data"].items()
    others = (name for name, sha in read if not sha.startswith(ARCHIVES.get(name, "")))
    return (
        dict.fromkeys(run.provenance["materials"], "weights")
        | {"our own Reuters subset": "data"}
        | ({"copies clustered as one": "recipe"} if run.metrics.get("duplicates") else {})
        | {f"another {name}": "data" for name in others}
    )


PROTOCOL = papers.PROTOCOLS["table1"]._replace(substitutes=_substitutes, tuned=_tuned)
# These rows are those of experiment=table1-readings.
OF_ALGORITHM_3 = {
    f"{reduction}s, {f'τ = {tau}' if tau else 'no τ'}": with_rows(
        {"DDSC-MRD": f"Algorithm 3, tau={tau}, reduction={reduction}"}
    )
    for reduction in ("sum", "mean")
    for tau in (None, 5, 10, 20)
}
_LITERAL = {row: f"Algorithm 3 with {row.removeprefix('DDSC-')}" for row in DDSC}
_LITERAL["DDSC-MRD"] = "Algorithm 3, tau=10, reduction=mean"
_DENSE_SC = {"SC": "SC, dense graph"}
_OF_DISTANCES = {"our recipe": Reading(), "Algorithm 3, with means and τ = 10": with_rows(_LITERAL)}
_OF_METHODS = _OF_DISTANCES | {
    "our recipe, against a dense SC": with_rows(_DENSE_SC),
    "Algorithm 3, against a dense SC": with_rows(_LITERAL | _DENSE_SC),
}
_claim = partial(Claim, "MRD", protocol=PROTOCOL, seeds=5)
CLAIMS = (
    _claim(
        "DDSC beats the other clustering methods", partial(_leads, DDSC, ROWS), readings=_OF_METHODS
    ),
    _claim("MRD is DDSC's best distance", mrd_is_the_best_distance, readings=_OF_DISTANCES),
    _claim("Algorithm 3 scores 0.728 / 0.740", reaches_the_paper, readings=OF_ALGORITHM_3),
    _claim("DDSC with MRD can reach the paper's score, with our recipe", with_our_recipe),
)
