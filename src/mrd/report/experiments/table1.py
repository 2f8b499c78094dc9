"""Table 1 of the MRD paper: text clustering, its literal readings, and our recipe's choices."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from statistics import stdev

from mrd.report import cells, comparison, intervals, origins
from mrd.report.cells import Cell, Grid
from mrd.report.comparison import Column
from mrd.report.experiment import Experiment
from mrd.report.experiments import draws
from mrd.report.experiments.table1_claims import CLAIMS, CORPORA, LAYOUT, ROWS, averages
from mrd.report.notes import seeds_of
from mrd.report.render.table import Table
from mrd.store.records import Record

HEADINGS = ("BBC-Sports abstr.", "BBCNews abstr.", "Reuters Subsets", "Average Score")
GROUPS = comparison.each(CORPORA) | {"Average": CORPORA}
RECIPE = "DDSC-MRD, tau=10"  # the one job of table1-choices that changes nothing

column = draws.column(draws.CORPORA)
choices_column = cells.data_column({"reuters_dev": "Other Reuters topics"} | draws.CORPORA)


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
