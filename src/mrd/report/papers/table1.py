"""Table 1 of the MRD paper: text clustering."""

from statistics import fmean, stdev

from mrd.report import cells
from mrd.report.cells import Row
from mrd.report.render.table import Table
from mrd.store.records import Record

CORPORA = {"bbcsport": "BBCSport", "bbc": "BBC News", "reuters": "Reuters"}
METRICS = ("ami", "ari")
WITHOUT_DISTANCE = {"kmeans": "K-means", "spectral": "SC", "d2": "D2", "pd2": "PD2"}
WITHOUT_DISTANCE |= {"lot": "DDSC-LOT"}
SIXTEEN_WORDS, AS_PRINTED = "DDSC-MRD, 16 words", "DDSC-MRD as printed"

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

Quoted = dict[str, list[tuple[float | None, ...]]]


def rows(records: list[Record]) -> dict[str, Row]:
    grouped = cells.group(records, lambda run: (_method(run), run.config["names"]["dataset"]))
    extra = sorted({method for method, _ in grouped}, key=lambda name: (name == AS_PRINTED, name))
    return {
        method: [grouped.get((method, corpus)) for corpus in CORPORA]
        for method in dict.fromkeys([*PAPER, *extra])
    }


def _method(record: Record) -> str:
    config, task = record.config, record.config["task"]
    if task["method"] != "ddsc":
        return WITHOUT_DISTANCE[task["method"]]
    if config["names"]["distance"] == "mrd" and config["budget"]["name"] != "paper":
        if task["tau"] is None and config["distance"]["reduction"] == "sum":
            return AS_PRINTED
        if (task["words"], task["weights"]) == (16, "none"):
            return SIXTEEN_WORDS
    return f"DDSC-{cells.distance_name(record)}"


def _quoted(method: str) -> Quoted:
    quoted: Quoted = {"paper": [*PAPER[method]]} if method in PAPER else {}
    return quoted | (
        {"paper*": [(ami, None) for ami in STARRED[method]]} if method in STARRED else {}
    )


def seconds(row: Row) -> float | None:
    times = [cell[0].metrics.get("distance_seconds") if cell else None for cell in row]
    return sum(filter(None, times)) if all(times) else None


def build(records: list[Record]) -> Table:
    lines, data, by_method = [], [], rows(records)
    for method, row in by_method.items():
        scores = [cells.score(cell, metric) for cell in row for metric in METRICS]
        scores += [cells.average(row, metric) for metric in METRICS]
        lines.append([method, "ours", *scores, f"{time:.1f}" if (time := seconds(row)) else ""])
        data += _our_data(method, row)
        for source, pairs in _quoted(method).items():
            quoted = ["" if value is None else f"{value:.3f}" for pair in pairs for value in pair]
            lines.append(["", source, *quoted, ""])
            data += [
                {"method": method, "source": source, "corpus": name, "metric": metric, "mean": mean}
                for name, pair in zip(CORPORA.values(), pairs, strict=False)
                for metric, mean in zip(METRICS, pair, strict=True)
                if mean is not None
            ]
    columns = [
        f"{name} {metric.upper()}" for name in [*CORPORA.values(), "Average"] for metric in METRICS
    ]
    header = ["Method", "Source", *columns, "Distance time (s)"]
    title = cells.title("Table 1. Text clustering", records)
    return Table(title, header, lines, _notes(by_method), data)


def both_means(values: list[list[float]]) -> str:
    return " / ".join(f"{fmean(one):.3f}" for one in values) if all(values) else cells.NOT_RUN


def summary(records: list[Record]) -> Table:
    """The means alone, with the paper's average beside them."""
    lines = [
        [
            method,
            *(both_means([cells.values(cell or [], metric) for metric in METRICS]) for cell in row),
            both_means([cells.averages(row, metric) for metric in METRICS]),
            both_means([[value] for value in PAPER[method][-1]]) if method in PAPER else "",
        ]
        for method, row in rows(records).items()
    ]
    header = ["Method", *CORPORA.values(), "Average", "Paper's average"]
    return Table(cells.title("Table 1 in brief. AMI / ARI", records), header, lines, [], [])


def _settings(record: Record) -> str:
    task, distance = record.config["task"], record.config["distance"]
    keys = ["words", "weights", "n_clusters"]
    keys += {"lot": ["reference_points"], "pd2": ["projection"]}.get(task["method"], [])
    keys += ["tau", "gamma", "edges", "embedding"] * (task["method"] in ("ddsc", "lot", "spectral"))
    keys += ["pairs"] * (task["pairs"] != "all")
    chosen = {key: task[key] for key in keys if task[key] is not None or key == "tau"}
    return ", ".join(map(cells.describe, filter(None, [distance, chosen])))


def _ran(row: Row) -> dict[str, list[Record]]:
    return {name: cell for name, cell in zip(CORPORA.values(), row, strict=True) if cell}


def _our_data(method: str, row: Row) -> list[dict[str, object]]:
    return [
        {
            "method": method,
            "source": "ours",
            "corpus": corpus,
            "metric": metric,
            "mean": fmean(scores := cells.values(cell, metric)),
            "deviation": stdev(scores) if len(scores) > 1 else None,
            "seeds": " ".join(map(str, cells.seeds(cell))),
            "distance_seconds": cell[0].metrics.get("distance_seconds"),
            "budget": cell[0].config["budget"]["name"],
            "materials": cells.materials(cell[:1]),
            "settings": _settings(cell[0]),
        }
        for corpus, cell in _ran(row).items()
        for metric in METRICS
    ]


def _notes(by_method: dict[str, Row]) -> list[str]:
    ran = [entry for row in by_method.values() for entry in _ran(row).items()]
    firsts = [cell[0] for _, cell in ran]
    sizes = cells.distinct(f"{corpus} {cell[0].metrics['documents']:,}" for corpus, cell in ran)
    topics = cells.distinct(
        ", ".join(cell[0].config["dataset"]["topics"]) for name, cell in ran if name == "Reuters"
    )
    notes = [
        f"Ours: mean ± standard deviation over seeds {cells.seed_lists(cell for _, cell in ran)}.",
        "Paper: Qiao and Fan 2025, who quote every row but MRD from Wang et al. 2024, and keep 16 "
        "words of each document. Starred rows are quotations there too, and only quoted here.",
        f"Substitutes: {cells.materials(firsts)}. The paper names neither its vectors nor its "
        "Reuters subset" + (f"; ours has the topics {topics}." if topics else "."),
        f"Documents: {sizes}.",
        f"Distance time: processor time for all three corpora, on {cells.hardware(firsts)}.",
    ]
    if any(run.config["budget"]["name"] == "cpu" for run in firsts):
        notes.append(
            "Each distance's own options were chosen on these labels. The shared recipe and τ were "
            "developed on BBCSport and on other Reuters topics, then frozen."
        )
    for method, row in by_method.items():
        settings = {corpus: _settings(cell[0]) for corpus, cell in _ran(row).items()}
        if len(set(settings.values())) == 1:
            notes.append(f"{method}: {cells.distinct(settings.values())}.")
        else:
            notes += [f"{method} on {corpus}: {text}." for corpus, text in settings.items()]
    return notes
