"""Table 1 of the MRD paper: text clustering, its literal readings, and our recipe's choices."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import product
from statistics import stdev

from mrd.report import cells, claims, comparison, draws, intervals, origins
from mrd.report.cells import Cell, Grid
from mrd.report.claims import Claim, Effect, Evidence, Experiment, Missing, Reading, with_rows
from mrd.report.comparison import Column
from mrd.report.notes import seeds_of
from mrd.report.papers import layouts
from mrd.report.render.table import Table
from mrd.store.records import Record

LAYOUT = layouts.LAYOUTS["table1"]
CORPORA = [*draws.CORPORA.values()]
ROWS = [row for row in LAYOUT.printed if "*" not in row]
DDSC = [row for row in ROWS if row.startswith("DDSC")]
# How the SHA-256 of each of the authors' archives starts.
ARCHIVES = {"bbc-fulltext.zip": "a351031a62325b3d", "bbcsport-fulltext.zip": "3c9a8cec47cc153a"}
HEADINGS = ("BBC-Sports abstr.", "BBCNews abstr.", "Reuters Subsets", "Average Score")
GROUPS = comparison.each(CORPORA) | {"Average": CORPORA}
RECIPE = "DDSC-MRD, tau=10"  # the one job of table1-choices that changes nothing

column = draws.column(draws.CORPORA)
choices_column = cells.data_column({"reuters_dev": "Other Reuters topics"} | draws.CORPORA)


def averages(metric: str) -> dict[str, float]:
    means = LAYOUT.means({"ami": -2, "ari": -1}[metric])
    return {row: means[row] for row in ROWS}


def _scores(evidence: Evidence, rows: Iterable[str], metric: str) -> dict[str, intervals.Scores]:
    scores = evidence.scores(rows, CORPORA, metric)
    if not all(of_row.on_halves for of_row in scores.values()):
        evidence.doubts.append(
            "some runs scored no halves of the documents: delete and repeat them"
        )
    return scores


def _leads(leaders: Collection[str], rows: Iterable[str], evidence: Evidence) -> list[Effect]:
    return [
        effect
        for name, metric in draws.METRICS.items()
        for effect in claims.leads(name, leaders, _scores(evidence, rows, metric), averages(metric))
    ]


def mrd_is_the_best_distance(evidence: Evidence) -> list[Effect]:
    """Our recipe was chosen on the paper's corpora, so there MRD must lead on unseen topics too."""
    effects = _leads(["DDSC-MRD"], DDSC, evidence)
    unseen = evidence.grid.where(draws.is_one).runs
    drawn = {row: [run for run in unseen if run.row == row] for row in DDSC}
    if all(drawn.values()):
        evidence.used += [run for runs in drawn.values() for run in runs]
        for name, metric in draws.METRICS.items():
            scores = {row: intervals.over_data(runs, metric) for row, runs in drawn.items()}
            effects += claims.leads(f"{name} on unseen topics", ["DDSC-MRD"], scores)
    return effects


def reaches_the_paper(evidence: Evidence) -> list[Effect]:
    """Both scores are adjusted for chance, so their zero is that of a random clustering."""
    return [
        Effect(
            f"DDSC-MRD's average {name}",
            intervals.level(_scores(evidence, ["DDSC-MRD"], metric)["DDSC-MRD"]),
            averages(metric)["DDSC-MRD"],
            is_score=True,
        )
        for name, metric in draws.METRICS.items()
    ]


def with_our_recipe(evidence: Evidence) -> list[Effect]:
    effects = reaches_the_paper(evidence)
    if not any(map(_has_our_recipe, evidence.used)):
        raise Missing("no run has our recipe")
    return effects


def _has_our_recipe(run: Record) -> bool:
    """A literal reading of Algorithm 3 has neither the diffusion nor another rule for edges."""
    task = run.config["task"]
    return task["embedding"] != "eigenvectors" or task["edges"] != "average"


def _tuned(run: Record) -> list[str]:
    dataset, distance = run.config["names"]["dataset"], run.config["names"]["distance"]
    is_searched = distance in ("mrd", "debiased", "mmd", "sinkhorn", "wasserstein")
    if not _has_our_recipe(run):
        return ["τ = 10, on BBCSport"] * (dataset == "bbcsport" and run.config["task"]["tau"] == 10)
    choices = {
        "the shared recipe, on BBCSport": dataset == "bbcsport",
        "the options of our own distances": is_searched and dataset in draws.CORPORA,
    }
    return [text for text, applies in choices.items() if applies]


def _substitutes(run: Record) -> dict[str, str]:
    read = run.provenance["data"].items()
    others = (name for name, sha in read if not sha.startswith(ARCHIVES.get(name, "")))
    return (
        dict.fromkeys(run.provenance["materials"], "weights")
        | {"our own Reuters subset": "data"}
        | ({"copies clustered as one": "recipe"} if run.metrics.get("duplicates") else {})
        | {f"another {name}": "data" for name in others}
    )


PROTOCOL = layouts.PROTOCOLS["table1"]._replace(substitutes=_substitutes, tuned=_tuned)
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


def tables(whole: Grid) -> dict[str, Table | None]:
    grid, drawn = whole.without(draws.is_one), whole.where(draws.is_one)
    built: dict[str, Table | None] = {}
    if grid.cells:
        details = _details(grid, "Text clustering, with intervals", ROWS)
        groups = dict(zip(HEADINGS, GROUPS.values(), strict=True)) | _users_data(grid)
        shown = comparison.columns(groups, draws.METRICS, spread="none", digits=4)
        table = LAYOUT.table(grid, shown, ["words"], _subset(grid))
        built = {"": table._replace(data=details.data), "-details": details}
    if drawn.cells:
        shown, pairs = draws.pooled(drawn, ""), [("DDSC-MRD", row) for row in drawn.rows(ROWS)]
        table = comparison.of_scores("Unseen topics", drawn, ROWS, shown, *draws.notes(drawn))
        data = [cells.line(run, method=run.row, corpus=column(run)) for run in drawn.runs]
        built["-draws"] = table._replace(data=data)
        pairs.remove(("DDSC-MRD", "DDSC-MRD"))
        built["-differences"] = comparison.of_leads(draws.LEADS, drawn, pairs, shown, draws.PAIRED)
    return built


def readings(grid: Grid) -> dict[str, Table]:
    return {"": _details(grid, "Literal readings of Algorithm 3", [])}


def _users_data(grid: Grid) -> dict[str, list[str]]:
    return {name: [name] for name in grid.columns() if name not in CORPORA}


def _details(grid: Grid, title: str, papers_rows: list[str]) -> Table:
    shown = comparison.columns(GROUPS | _users_data(grid), draws.METRICS, spread="interval")
    rows, times = grid.rows(papers_rows), []
    for row in rows:  # Seeds share one matrix of distances, so a cell has one time.
        firsts = (run for cell in grid.line(row, CORPORA) for run in cell[:1])
        seconds = cells.values(firsts, "distance_seconds")
        times.append(f"{sum(seconds):.1f}" if len(seconds) == len(CORPORA) else "")
    panels = {
        f"Average {name}": Column("", CORPORA, metric).panel(
            grid, averages(metric) if papers_rows else None
        )
        for name, metric in draws.METRICS.items()
    }
    data = [line for row in rows for line in (*_our_data(row, grid), *_papers_data(row))]
    table = comparison.of_scores(title, grid, rows, shown, *_notes(grid))
    return table.with_column("Time (s)", times)._replace(
        data=data, figures=comparison.picture(panels)
    )


def _settings(record: Record) -> str:
    task, distance = record.config["task"], record.config["distance"]
    keys = ["words", "weights", "n_clusters"]
    keys += {"lot": ["reference_points"], "pd2": ["projection"]}.get(task["method"], [])
    if task["method"] in ("ddsc", "lot", "spectral"):
        keys += ["tau", "gamma", "edges", "embedding"]
    keys += ["pairs"] * (task["pairs"] != "all") + ["summary"]
    chosen = {key: task[key] for key in keys if task[key] is not None or key == "tau"}
    return ", ".join(map(origins.describe, filter(None, [distance, chosen])))


def _ran(method: str, grid: Grid) -> dict[str, Cell]:
    return {corpus: cell for (row, corpus), cell in grid.cells.items() if row == method}


def _our_data(method: str, grid: Grid) -> Iterator[dict[str, object]]:
    for (corpus, cell), metric in product(_ran(method, grid).items(), draws.METRICS.values()):
        if level := Column("", [corpus], metric).level(grid, method):
            low, mean, high = level.interval()
            scores, has_halves = cells.values(cell, metric), level.over == intervals.DOCUMENTS
            yield {"method": method, "source": "ours", "corpus": corpus, "metric": metric} | {
                "mean": mean,
                "deviation": stdev(scores) if len(scores) > 1 else None,
                "low": low if has_halves else None,
                "high": high if has_halves else None,
                "seeds": seeds_of(cell).replace(",", ""),
                "distance_seconds": cell[0].metrics.get("distance_seconds"),
                "budget": cell[0].config["budget"]["name"],
                "materials": origins.materials(cell[:1]),
                "settings": _settings(cell[0]),
            }


def _papers_data(method: str) -> Iterator[dict[str, object]]:
    places = enumerate(product(CORPORA, draws.METRICS.values()))
    for star, (place, (corpus, metric)) in product(("", "*"), places):
        if mean := LAYOUT.means(place).get(method + star):
            labels = {"method": method, "source": f"paper{star}", "corpus": corpus}
            yield labels | {"metric": metric, "mean": mean}


def _subset(grid: Grid) -> list[str]:
    """The paper does not say which stories of Reuters it took."""
    real = grid.where(lambda run: column(run) == "Reuters" and not cells.is_generated(run))
    return [
        "our own Reuters subset" + ", in whole stories" * (options["dataset.abstracts"] is False)
        for options in map(origins.options, real.firsts)
    ]


def _notes(grid: Grid) -> list[str]:
    texts = (run for run in grid.firsts if "documents" in run.metrics)
    sizes = origins.distinct(f"{column(run)} {run.metrics['documents']:,}" for run in texts)
    notes = [
        f"Brackets hold a {intervals.CONFIDENCE:.0%} interval over documents, from clustering "
        "random halves of them. Where runs have no halves, ± is the deviation over seeds.",
        f"Times are processor seconds for the distances, on {origins.hardware(grid.runs)}.",
        f"Documents: {origins.distinct([sizes, *_subset(grid)])}.",
    ]
    for method in grid.rows():
        settings = {corpus: _settings(cell[0]) for corpus, cell in _ran(method, grid).items()}
        if len(set(settings.values())) > 1:  # The row's average then mixes them.
            notes += [f"{method} on {corpus}: {text}." for corpus, text in settings.items()]
    return notes


def choices(grid: Grid) -> dict[str, Table]:
    def change(row: str) -> str:
        return re.sub(f"^{RECIPE}(?= |$)", "The recipe", row).removeprefix("DDSC-MRD, ")

    groups = comparison.each(grid.columns(["Other Reuters topics", *CORPORA])) | GROUPS
    keys = "words", "weights", "edges", "embedding", "gamma", "pairs", "tau"
    recipe = origins.task_settings((run for run in grid.firsts if run.row == RECIPE), keys)
    note = (
        f"Each row changes one setting of the recipe, which is {recipe or cells.NOT_RUN}. It was "
        "developed on the first two corpora. The average is over Table 1's."
    )
    data = [
        cells.line(run, change=change(run.row), corpus=run.config["names"]["dataset"])
        for run in grid.runs
    ]
    shown, title = comparison.columns(groups, draws.METRICS), "DDSC-MRD, one choice at a time"
    table = comparison.of_scores(title, grid, [RECIPE], shown, note)
    return {"": table._replace(rows=[[change(row), *rest] for row, *rest in table.rows], data=data)}


_of_text = partial(Experiment, task="TextClustering", column=column, labels=draws.LABELS)
EXPERIMENTS = (
    _of_text("table1", "Clustering documents", tables=tables, claims=CLAIMS, lists_settings=True),
    _of_text(
        "table1-readings", "Algorithm 3, read literally", tables=readings, lists_settings=True
    ),
    _of_text("table1-choices", "Our recipe's choices", tables=choices, column=choices_column),
)
