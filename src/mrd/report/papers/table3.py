"""Table 3 of the MRD paper: domain adaptation on Office-31."""

from statistics import fmean

from mrd.report import cells
from mrd.report.cells import Row
from mrd.report.render.table import Table
from mrd.store.records import Record

TRANSFERS = {
    ("amazon", "webcam"): "A→W",
    ("webcam", "amazon"): "W→A",
    ("amazon", "dslr"): "A→D",
    ("dslr", "amazon"): "D→A",
    ("dslr", "webcam"): "D→W",
    ("webcam", "dslr"): "W→D",
}
CONDITIONAL = ", class-conditional"

# Qiao and Fan 2025, Table 3: each transfer, then the average.
PAPER = {
    "Source only": (0.7996, 0.6753, 0.8301, 0.6743, 0.9823, 0.9986, 0.8267),
    "Wasserstein": (0.9009, 0.7235, 0.8622, 0.7108, 0.9493, 0.9954, 0.8570),
    "Sinkhorn": (0.9152, 0.7184, 0.8618, 0.7029, 0.9541, 0.9960, 0.8581),
    "MMD": (0.8765, 0.7042, 0.8588, 0.6960, 0.9800, 0.9974, 0.8521),
    "MRD": (0.9187, 0.7395, 0.9102, 0.7498, 0.9870, 1.0000, 0.8842),
}


def rows(records: list[Record]) -> dict[str, Row]:
    def method(record: Record) -> str:
        return cells.distance_name(record) + CONDITIONAL * record.config["task"]["conditional"]

    grouped = cells.group(records, lambda record: (method(record), cells.transfer(record)))
    methods = dict.fromkeys([*PAPER, *sorted(name for name, _ in grouped)])
    return {name: [grouped.get((name, transfer)) for transfer in TRANSFERS] for name in methods}


def build(records: list[Record]) -> Table:
    lines, data, by_method = [], [], rows(records)
    for method, row in by_method.items():
        for metric, label in (("accuracy", "ours"), ("oracle_accuracy", "ours, oracle")):
            scores = [cells.score(cell, metric) for cell in row]
            lines.append([method * (label == "ours"), label, *scores, cells.average(row, metric)])
        data += [
            cells.line(run, method=method, transfer=name)
            for name, cell in zip(TRANSFERS.values(), row, strict=True)
            for run in cell or []
        ]
        if method in PAPER:
            lines.append(["", "paper", *(f"{value:.3f}" for value in PAPER[method])])
            data += [
                {"method": method, "transfer": name, "source": "paper", "accuracy": value}
                for name, value in zip(TRANSFERS.values(), PAPER[method], strict=False)
            ]
    title = cells.title("Table 3. Accuracy on Office-31", records)
    header = ["Method", "Source", *TRANSFERS.values(), "Average"]
    return Table(title, header, lines, _notes(by_method), data)


def _notes(by_method: dict[str, Row]) -> list[str]:
    ran = [cell for row in by_method.values() for cell in row if cell]
    firsts = [cell[0] for cell in ran]
    protocols = cells.task_settings(firsts, ("steps", "batch_size", "weights"))
    collapsed = sum(run.metrics["collapsed"] for cell in ran for run in cell)
    notes = [
        f"Ours: the last step; mean ± standard deviation over seeds {cells.seed_lists(ran)}. Each "
        "run keeps the weight whose predictions agree best (AMI) with k-means on the target's "
        "pretrained features, which takes no target label.",
        "Oracle: that weight's best evaluation by target accuracy, as in the paper's framework.",
        f"Substitute: {cells.materials(firsts)}. The paper fine-tunes torchvision's ResNet-50.",
        f"Training: {protocols}. Collapsed runs among these results: {collapsed}.",
    ]
    if any(run.config["task"]["frozen"] for run in firsts):
        notes.append(
            "Frozen features are standardised within each domain, for source only too. The shared "
            "recipe was developed with the target labels of A→W and W→A in view."
        )
    for method, row in by_method.items():
        if distances := [run.config["distance"] for cell in row for run in cell or []]:
            described = cells.distinct(cells.describe(one) for one in distances if one)
            notes += [f"{method}: {described}."] if described and CONDITIONAL not in method else []
    return notes


def by_weight(records: list[Record]) -> Table:
    """What each weight of the search did, which shows how collapse sets in."""
    lines, data = [], list[dict[str, object]]()
    for method, row in rows(records).items():
        runs = [run for cell in row for run in cell or []]
        names = {name for run in runs for name in run.metrics if name.startswith("rank@")}
        for weight in sorted((name.removeprefix("rank@") for name in names), key=float):
            trained = [run for run in runs if f"rank@{weight}" in run.metrics]
            means = {
                name: fmean(cells.values(trained, f"{name}@{weight}"))
                for name in ("accuracy", "spread", "rank", "collapsed")
            }
            chosen = sum(f"{run.metrics['weight']:g}" == weight for run in runs)
            counts = (chosen, round(means["collapsed"] * len(trained)), len(runs) - len(trained))
            figures = "{accuracy:.3f} {spread:.2g} {rank:.1f}".format(**means).split()
            lines.append([method, weight, *figures, *map(str, counts)])
            data.append({"method": method, "weight": float(weight), **means, "chosen": chosen})
    header = ["Method", "Weight", "Accuracy", "Spread", "Rank", "Chosen", "Collapsed", "Diverged"]
    notes = [
        "Means, then counts, over the transfers and seeds of Table 3. Spread is the total standard "
        "deviation of the target's aligned features, and rank their effective rank."
    ]
    return Table(cells.title("Table 3 by weight", records), header, lines, notes, data)
