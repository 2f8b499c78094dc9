"""Table 1 of the MRD paper: text clustering."""

from itertools import product
from statistics import fmean, stdev
from typing import Any

from matplotlib.figure import Figure

from mrd.report import cells, intervals, origins, pictures, seeds
from mrd.report.cells import Cell, Grid, Row
from mrd.report.experiments import draws
from mrd.report.render.table import Score, Table
from mrd.store.records import ON_HALF, Record

CORPORA = {"bbcsport": "BBCSport", "bbc": "BBC News", "reuters": "Reuters"}
METRICS = ("ami", "ari")

# Qiao and Fan 2025, Table 1: (AMI, ARI) on each corpus, then their average.
PAPER = {
    "K-means": ((0.3408, 0.3213), (0.5328, 0.4950), (0.4783, 0.4287), (0.4506, 0.4150)),
    "SC": ((0.3646, 0.2749), (0.4891, 0.4659), (0.3955, 0.3265), (0.4164, 0.3558)),
    "D2": ((0.6234, 0.4665), (0.6111, 0.5572), (0.4244, 0.3966), (0.5530, 0.4734)),
    "PD2": ((0.6300, 0.4680), (0.6822, 0.6736), (0.4958, 0.3909), (0.6027, 0.5108)),
    "DDSC-MMD": ((0.6724, 0.5399), (0.7108, 0.6479), (0.5803, 0.5105), (0.6545, 0.5661)),
    "DDSC-Sinkhorn": ((0.7855, 0.7514), (0.7579, 0.7642), (0.6096, 0.5457), (0.7177, 0.6871)),
    "DDSC-Wasserstein": ((0.7755, 0.7424), (0.7549, 0.7585), (0.6096, 0.5457), (0.7133, 0.6802)),
    "DDSC-LOT": ((0.7150, 0.6712), (0.7265, 0.7499), (0.5290, 0.4325), (0.6580, 0.6129)),
    "DDSC-MRD": ((0.7668, 0.8078), (0.7777, 0.7795), (0.6385, 0.6324), (0.7277, 0.7399)),
}
# Its starred rows, which have only AMI.
STARRED = {
    "K-means": (0.4276, 0.3877, 0.4627, 0.4260),
    "D2": (0.6510, 0.6095, 0.4200, 0.5602),
    "PD2": (0.6892, 0.6557, 0.4713, 0.6054),
}

_DEVIATIONS = " Where the runs have no halves, ± is the deviation over seeds."

column = draws.column(CORPORA)


def _quoted(method: str) -> dict[str, list[Any]]:
    quoted = {
        "paper": PAPER.get(method, ()),
        "paper*": [(a, None) for a in STARRED.get(method, ())],
    }
    return {source: [*pairs] for source, pairs in quoted.items() if pairs}


def seconds(row: Row) -> list[float]:
    """Seeds share one matrix of distances, so a cell has one time."""
    return [time for cell in row for time in cells.values(cell[:1], "distance_seconds")]


def paper_averages(metric: str) -> dict[str, float]:
    return {method: pairs[-1][METRICS.index(metric)] for method, pairs in PAPER.items()}


def _over_documents(row: Row, metric: str) -> str:
    usual = cells.average(row, metric)
    if not isinstance(usual, Score) or not (scores := intervals.scores(row, metric)).on_halves:
        return usual
    low, mean, high = intervals.level(scores).interval()
    return Score(f"{mean:.3f} ({low:z.2f} to {min(high, 1):z.2f})", usual.merit, usual.contest)


def _papers_cells(method: str, metric: str) -> list[str]:
    """For each corpus, and then the average."""
    found = [cells.quoted(pair[METRICS.index(metric)]) for pair in PAPER.get(method, ())]
    if metric == "ami" and method in STARRED:
        return [f"{one}, {other:.3f}*" for one, other in zip(found, STARRED[method], strict=True)]
    return found or [""] * (len(CORPORA) + 1)


def build(grid: Grid) -> tuple[Table, Figure | None] | None:
    if not (grid := draws.split(grid)[0]).cells:
        return None
    lines, data, names = [], [], [*CORPORA.values()]
    others = grid.columns(names)[len(names) :]
    for metric, method in product(METRICS, grid.rows(PAPER)):
        row = grid.line(method, names)
        ours = [_over_documents(part, metric) for part in (*([cell] for cell in row), row)]
        scores = cells.beside(ours, _papers_cells(method, metric))
        scores += [_over_documents([cell], metric) for cell in grid.line(method, others)]
        is_timed = len(times := seconds(row)) == len(row) and metric == METRICS[0]
        lines.append([metric.upper(), method, *scores, f"{sum(times):.1f}" if is_timed else ""])
    for method in grid.rows(PAPER):
        data += _our_data(method, grid)
        data += [
            {"method": method, "source": source, "corpus": name, "metric": metric, "mean": mean}
            for source, pairs in _quoted(method).items()
            for name, pair in zip(names, pairs, strict=False)
            for metric, mean in zip(METRICS, pair, strict=True)
            if mean is not None
        ]
    columns = [*cells.with_papers([*names, "Average"]), *others]
    header = ["Score", "Method", *columns, "Distance time (s)"]
    title = origins.title("Table 1. Text clustering", grid.runs)
    panels = {
        f"Average {metric.upper()}": pictures.panel(grid, names, metric, paper_averages(metric))
        for metric in METRICS
    }
    return Table(title, header, lines, _notes(grid), data), pictures.of(panels)


def on_draws(grid: Grid) -> Table | None:
    if not (drawn := draws.split(grid)[1]).cells:
        return None
    header = ["Method", "AMI / ARI", "DDSC-MRD's lead in AMI", "In ARI", "Draws won and lost"]
    lines = [
        [row, draws.both_means(drawn, row)]
        + ([""] * 3 if row == "DDSC-MRD" else draws.leads(drawn, "DDSC-MRD", row))
        for row in drawn.rows(PAPER)
    ]
    data = [cells.line(run, method=run.row, corpus=column(run)) for run in drawn.runs]
    title = origins.title("Table 1's rows on unseen draws of Reuters topics", drawn.runs)
    return Table(title, header, lines, [*draws.notes(drawn), draws.INTERVALS], data)


def both_means(row: Row) -> str:
    """AMI / ARI, which competes by its AMI."""
    if not isinstance(ami := cells.average(row, "ami"), Score):
        return ami
    means = (fmean(cells.by_seed(row, metric).values()) for metric in METRICS)
    return Score("{:.3f} / {:.3f}".format(*means), ami.merit, ami.contest)


def summary(grid: Grid) -> Table:
    """The means alone, with the paper's average beside them."""
    lines = []
    for method in grid.rows(PAPER):
        row = grid.line(method, CORPORA.values())
        quoted = "{:.3f} / {:.3f}".format(*PAPER[method][-1]) if method in PAPER else ""
        lines.append([method, *(both_means([cell]) for cell in row), both_means(row), quoted])
    header = ["Method", *CORPORA.values(), "Average", "Paper's average"]
    return Table(origins.title("Table 1 in brief. AMI / ARI", grid.runs), header, lines, [], [])


def _settings(record: Record) -> str:
    task, distance = record.config["task"], record.config["distance"]
    keys = ["words", "weights", "n_clusters"]
    keys += {"lot": ["reference_points"], "pd2": ["projection"]}.get(task["method"], [])
    if task["method"] in ("ddsc", "lot", "spectral"):
        keys += ["tau", "gamma", "edges", "embedding"]
    if task["pairs"] != "all":
        keys.append("pairs")
    if task["summary"]:
        keys.append("summary")
    chosen = {key: task[key] for key in keys if task[key] is not None or key == "tau"}
    return ", ".join(map(origins.describe, filter(None, [distance, chosen])))


def _ran(method: str, grid: Grid) -> dict[str, Cell]:
    return {corpus: cell for (row, corpus), cell in grid.cells.items() if row == method}


def _our_data(method: str, grid: Grid) -> list[dict[str, object]]:
    return [
        {
            "method": method,
            "source": "ours",
            "corpus": corpus,
            "metric": metric,
            "mean": fmean(scores),
            "deviation": stdev(scores) if len(scores) > 1 else None,
            **_ends(cell, metric),
            "seeds": seeds.of_cell(cell).replace(",", ""),
            "distance_seconds": cell[0].metrics.get("distance_seconds"),
            "budget": cell[0].config["budget"]["name"],
            "materials": origins.materials(cell[:1]),
            "settings": _settings(cell[0]),
        }
        for corpus, cell in _ran(method, grid).items()
        for metric in METRICS
        if (scores := cells.values(cell, metric))
    ]


def _ends(cell: Cell, metric: str) -> dict[str, float | None]:
    """The ends of the interval over documents."""
    if not (scores := intervals.scores([cell], metric)).on_halves:
        return {"low": None, "high": None}
    low, _, high = intervals.level(scores).interval()
    return {"low": low, "high": high}


def _lacks_halves(run: Record) -> bool:
    return "ami" in run.metrics and f"ami{ON_HALF}1" not in run.metrics


def _notes(grid: Grid) -> list[str]:
    real = [run for run in grid.firsts if not cells.is_generated(run)]
    sizes = origins.distinct(f"{column(run)} {run.metrics['documents']:,}" for run in real)
    topics = origins.distinct(
        ", ".join(run.config["dataset"]["topics"]) for run in real if column(run) == "Reuters"
    )
    whole = any(origins.options(run).get("dataset.abstracts") is False for run in real)
    notes = [
        f"Ours: the mean over seeds {seeds.of_table(grid.cells)}. Brackets hold a "
        f"{intervals.CONFIDENCE:.0%} interval over documents, from clustering random halves of "
        f"them.{_DEVIATIONS if any(map(_lacks_halves, grid.runs)) else ''}",
        f"Times are processor seconds for the three corpora, on {origins.hardware(grid.runs)}.",
        "Paper: Qiao and Fan 2025, who quote every row but MRD from Wang et al. 2024. Starred "
        "numbers are quotations there too.",
        f"Substitutes: {origins.materials(grid.firsts) or 'none'}"
        + (f"; our own Reuters subset ({topics})" if topics else "")
        + ("; whole Reuters stories, for the paper's abstracts" if whole else "")
        + (f". Documents: {sizes}" if sizes else "")
        + ".",
    ]
    rows = "; ".join(dict.fromkeys(run.row for run in real if has_tuned_distance(run)))
    tuned = [f"The distance's options were chosen on these labels for {rows}."] if rows else []
    if any(map(has_tuned_recipe, real)):
        tuned.append("The recipe and τ were developed on BBCSport.")
    if tuned:
        notes.append(" ".join(tuned))
    for method in grid.rows(PAPER):
        settings = {corpus: _settings(cell[0]) for corpus, cell in _ran(method, grid).items()}
        if len(set(settings.values())) > 1:  # the row's average then mixes them
            notes += [f"{method} on {corpus}: {text}." for corpus, text in settings.items()]
    return notes


def has_tuned_distance(run: Record) -> bool:
    names = run.config["names"]
    searched = names["distance"] in ("mrd", "debiased", "mmd", "sinkhorn", "wasserstein")
    return searched and names["dataset"] in CORPORA and run.config["task"]["tau"] is not None


def has_tuned_recipe(run: Record) -> bool:
    return run.config["names"]["dataset"] == "bbcsport" and run.config["task"]["tau"] is not None
