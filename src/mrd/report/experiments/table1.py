"""Table 1 of the MRD paper: text clustering."""

from collections.abc import Callable, Iterable
from statistics import fmean, stdev
from typing import Any

from mrd.report import cells, evidence, origins
from mrd.report.cells import Cell, Grid, Row
from mrd.report.claims import Claim, Protocol
from mrd.report.evidence import Evidence, Finding, Missing
from mrd.report.experiments import draws
from mrd.report.render.table import Score, Table
from mrd.store.records import Record

CORPORA = {"bbcsport": "BBCSport", "bbc": "BBC News", "reuters": "Reuters"}
METRICS = ("ami", "ari")
AS_PRINTED = "DDSC-MRD as printed"
TOLERANCE = 0.01  # A published score counts as reached if ours is within this of it.
# How the SHA-256 of each of the authors' archives starts.
ARCHIVES = {"bbc-fulltext.zip": "a351031a62325b3d", "bbcsport-fulltext.zip": "3c9a8cec47cc153a"}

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

column = draws.column(CORPORA)


def _quoted(method: str) -> dict[str, list[Any]]:
    quoted = {
        "paper": PAPER.get(method, ()),
        "paper*": [(a, None) for a in STARRED.get(method, ())],
    }
    return {source: [*pairs] for source, pairs in quoted.items() if pairs}


def _seconds(row: Row) -> list[float]:
    """Seeds share one matrix of distances, so a cell has one time."""
    return [time for cell in row for time in cells.values(cell[:1], "distance_seconds")]


def build(grid: Grid) -> Table | None:
    if not (grid := draws.split(grid)[0]).cells:
        return None
    lines, data, names = [], [], [*CORPORA.values()]
    others = grid.columns(names)[len(names) :]
    for method in grid.rows(PAPER):
        row = grid.line(method, names)
        parts = [*([cell] for cell in row), row, *([cell] for cell in grid.line(method, others))]
        scores = [cells.average(part, metric) for part in parts for metric in METRICS]
        time = f"{sum(times):.1f}" if len(times := _seconds(row)) == len(row) else ""
        lines.append([method, "ours", *scores, time])
        data += _our_data(method, grid)
        for source, pairs in _quoted(method).items():
            quoted = ["" if value is None else f"{value:.3f}" for pair in pairs for value in pair]
            lines.append(["", source, *quoted, *[""] * (2 * len(others) + 1)])
            data += [
                {"method": method, "source": source, "corpus": name, "metric": metric, "mean": mean}
                for name, pair in zip(names, pairs, strict=False)
                for metric, mean in zip(METRICS, pair, strict=True)
                if mean is not None
            ]
    columns = [f"{name} {one.upper()}" for name in [*names, "Average", *others] for one in METRICS]
    header = ["Method", "Source", *columns, "Distance time (s)"]
    title = origins.title("Table 1. Text clustering", grid.runs)
    return Table(title, header, lines, _notes(grid), data)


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
            "seeds": origins.seed_lists([cell]).replace(",", ""),
            "distance_seconds": cell[0].metrics.get("distance_seconds"),
            "budget": cell[0].config["budget"]["name"],
            "materials": origins.materials(cell[:1]),
            "settings": _settings(cell[0]),
        }
        for corpus, cell in _ran(method, grid).items()
        for metric in METRICS
        if (scores := cells.values(cell, metric))
    ]


def _notes(grid: Grid) -> list[str]:
    real = [run for run in grid.firsts if not cells.is_generated(run)]
    sizes = origins.distinct(f"{column(run)} {run.metrics['documents']:,}" for run in real)
    topics = origins.distinct(
        ", ".join(run.config["dataset"]["topics"]) for run in real if column(run) == "Reuters"
    )
    notes = [
        f"Ours: mean ± standard deviation over seeds {origins.seed_lists(grid.cells.values())}. "
        f"Times are processor seconds for the three corpora, on {origins.hardware(grid.runs)}.",
        "Paper: Qiao and Fan 2025, who quote every row but MRD from Wang et al. 2024. Starred rows "
        "are quotations there too.",
        f"Substitutes: {origins.materials(grid.firsts) or 'none'}"
        + (f"; our own Reuters subset ({topics})" if topics else "")
        + (f". Documents: {sizes}" if sizes else "")
        + ".",
    ]
    rows = "; ".join(dict.fromkeys(run.row for run in real if _has_tuned_distance(run)))
    tuned = [f"The distance's options were chosen on these labels for {rows}."] if rows else []
    if any(map(_has_tuned_recipe, real)):
        tuned.append("The recipe and τ were developed on BBCSport.")
    if tuned:
        notes.append(" ".join(tuned))
    for method in grid.rows(PAPER):
        settings = {corpus: _settings(cell[0]) for corpus, cell in _ran(method, grid).items()}
        if len(set(settings.values())) > 1:  # the row's average then mixes them
            notes += [f"{method} on {corpus}: {text}." for corpus, text in settings.items()]
    return notes


def _has_tuned_distance(run: Record) -> bool:
    names = run.config["names"]
    searched = names["distance"] in ("mrd", "mmd", "sinkhorn", "wasserstein")
    return searched and names["dataset"] in CORPORA and run.config["task"]["tau"] is not None


def _has_tuned_recipe(run: Record) -> bool:
    return run.config["names"]["dataset"] == "bbcsport" and run.config["task"]["tau"] is not None


def _averages(found: Evidence, rows: Iterable[str], metric: str) -> dict[str, evidence.Scores]:
    return found.scores(rows, [*CORPORA.values()], metric)


def _leads(leaders: list[str], rows: Iterable[str]) -> Callable[[Evidence], Finding]:
    return lambda found: evidence.together(
        {name.upper(): evidence.leads(leaders, _averages(found, rows, name)) for name in METRICS}
    )


def _is_the_best_distance(found: Evidence) -> Finding:
    """MRD's options were chosen on the paper's corpora, so it must lead on unseen topics too."""
    findings = {"On the three corpora": _leads(["DDSC-MRD"], _DDSC)(found)}
    drawn = draws.split(found.grid)[1]
    by_metric = {metric.upper(): draws.shared(drawn, _DDSC, metric) for metric in METRICS}
    if count := len(by_metric["AMI"]["DDSC-MRD"]):
        found.used += [run for run in drawn.runs if run.row in _DDSC]
        leads = {name: evidence.leads(["DDSC-MRD"], one) for name, one in by_metric.items()}
        findings[f"On {count} unseen draws of Reuters topics"] = evidence.together(leads)
    text = ". ".join(f"{name}, {one.measurement}" for name, one in findings.items())
    text += "" if count else ". It has no runs on unseen topics"
    return Finding(text, evidence.all_of(one.agrees for one in findings.values()))


def _reaches_the_paper(found: Evidence, row: str) -> Finding:
    findings = {}
    for metric, quoted in zip(METRICS, PAPER["DDSC-MRD"][-1], strict=True):
        score = evidence.mean(_averages(found, [row], metric)[row].values())
        findings[metric.upper()] = Finding(f"{score:.3f}", score.above(quoted - TOLERANCE))
    return evidence.together(findings)


def _main_row_is_as_printed(found: Evidence) -> bool:
    """Whether DDSC-MRD has the printed algorithm's dense graph, as it does at budget=paper."""
    taus = {run.config["task"]["tau"] for run in found.grid.firsts if run.row == "DDSC-MRD"}
    return taus == {None}


def _as_printed(found: Evidence) -> Finding:
    return _reaches_the_paper(found, "DDSC-MRD" if _main_row_is_as_printed(found) else AS_PRINTED)


def _with_our_recipe(found: Evidence) -> Finding:
    if _main_row_is_as_printed(found):
        raise Missing("no run has our recipe")
    return _reaches_the_paper(found, "DDSC-MRD")


def mrd_is_cheaper(found: Evidence) -> Finding:
    """The corpora are the repeats here, since seeds share their distances."""
    ours, theirs = (
        _seconds([found.cell(row, corpus) for corpus in CORPORA.values()])
        for row in ("DDSC-MRD", "DDSC-Wasserstein")
    )
    ratio = evidence.ratio([slow / fast for slow, fast in zip(theirs, ours, strict=True)])
    text = f"all pairs are {ratio:.1f} times as fast, over the corpora, with compiled code for MRD"
    one_machine = len({run.provenance["hardware"]["processor"] for run in found.used}) == 1
    return (
        Finding(text, ratio.above(1))
        if one_machine
        else Finding(f"{text}; on unlike processors", None)
    )


def _substitutes(run: Record) -> dict[str, str]:
    read = run.provenance["data"].items()
    return (
        dict.fromkeys(run.provenance["materials"], "weights")
        | {"our own Reuters subset": "data"}
        | {
            f"another {name}": "data"
            for name, sha in read
            if not sha.startswith(ARCHIVES.get(name, ""))
        }
    )


PROTOCOL = Protocol(
    data={"dataset.per_topic": None},
    recipe={"task.words": 16, "task.weights": "none", "task.tau": None, "task.gamma": None}
    | {"task.embedding": "eigenvectors", "task.pairs": "all", "task.n_clusters": None}
    | {"task.summary": None}
    | {"distance.reduction": "sum", "distance.solver": "search", "distance.weights": [0.5, 0.5]}
    | {"distance.kernel": "Gaussian", "distance.kernel.bandwidth": "mean"}
    | {"distance.kernel.scale": 1},
    substitutes=_substitutes,
    tuned=lambda run: (
        (["the shared recipe, on BBCSport"] if _has_tuned_recipe(run) else [])
        + (["each distance's options"] if _has_tuned_distance(run) else [])
    ),
)
_DDSC = [row for row in PAPER if row.startswith("DDSC")]
CLAIMS = tuple(
    Claim(f"MRD: {text}", measure, PROTOCOL)
    for text, measure in {
        "DDSC beats the other clustering methods": _leads(_DDSC, PAPER),
        "it is DDSC's best distance": _is_the_best_distance,
        "Algorithm 3 scores 0.728 / 0.740, as printed": _as_printed,
        "DDSC can score that, with our recipe": _with_our_recipe,
        "it costs less than Wasserstein": mrd_is_cheaper,
    }.items()
)
