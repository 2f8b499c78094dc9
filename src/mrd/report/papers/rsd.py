"""The appendix of the RSD paper (Chen et al. 2021): its two tables, and the study of A.2."""

from itertools import permutations
from statistics import fmean

from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells
from mrd.report.render.table import Table
from mrd.store.records import Record

INITIALS = {"color": "C", "noisy": "N", "scream": "S", "real": "RL", "realistic": "RC", "toy": "T"}
DSPRITES = tuple(permutations(("color", "noisy", "scream"), 2))
GEOMETRY = {"mae": "MAE", "first_cosine": "cos θ first", "last_cosine": "cos θ last"}
VIEWS = {"mae": "ours", "oracle_mae": "ours, oracle"}
VIEWS |= {f"{way}_statistics_mae": f"ours, {way} statistics" for way in ("running", "domain")}
REGULARISED = "Equation 8"
ERROR_NOTES = {"mae": "", "domain_statistics_mae": ", with domain statistics"}

# Summed MAE on each transfer of DSPRITES, then the average.
PAPER_TABLE1 = {
    "Source only": (0.94, 0.90, 0.16, 0.65, 0.08, 0.26, 0.498),
    "Source only with BN": (0.97, 0.92, 0.18, 0.67, 0.08, 0.30, 0.520),
    "DANN": (0.47, 0.46, 0.16, 0.65, 0.05, 0.10, 0.315),
    "DANN with BN": (0.68, 0.71, 0.18, 0.63, 0.06, 0.11, 0.393),
}
# GEOMETRY for each of COMPARED, on MPI3D.
COMPARED = ("Source only", "Geodesic", "RSD")
PAPER_TABLE2 = {
    ("real", "toy"): ((0.44, 0.951, 0.029), (0.32, 0.973, 0.097), (0.23, 0.991, 0.049)),
    ("toy", "real"): ((0.51, 0.938, 0.017), (0.52, 0.962, 0.083), (0.41, 0.987, 0.032)),
    ("toy", "realistic"): ((0.50, 0.935, 0.016), (0.46, 0.966, 0.076), (0.42, 0.985, 0.035)),
}

Cells = dict[tuple[str, tuple[str, str]], list[Record]]


def group(records: list[Record]) -> Cells:
    return cells.group(records, lambda record: (_method(record), cells.transfer(record)))


def _method(record: Record) -> str:
    task = record.config["task"]
    name = cells.distance_name(record) if task["method"] == "distance" else task["method"].upper()
    if task["feature_norm"] is not None:
        name = f"{REGULARISED if name == COMPARED[0] else name}, R = {task['feature_norm']:g}"
    return name + " with BN" * task["batch_norm"]


def _family(record: Record) -> str:
    return _method(record).removesuffix(" with BN").split(",")[0]


def _arrow(transfer: tuple[str, str]) -> str:
    return "→".join(INITIALS[domain] for domain in transfer)


def comparable_error(records: list[Record]) -> str:
    """The statistics matter more than the method, so a comparison takes one kind for all runs."""
    mixed = len({run.config["task"]["statistics"] for run in records}) > 1
    return "domain_statistics_mae" if mixed else "mae"


def table1(records: list[Record]) -> Table:
    grouped, lines = group(records), []
    for method in dict.fromkeys([*PAPER_TABLE1, "RSD", "MRD", *sorted(key[0] for key in grouped)]):
        row = [grouped.get((method, transfer)) for transfer in DSPRITES]
        for metric, label in VIEWS.items():
            scores = [cells.score(cell, metric, 2) for cell in row]
            if not any(
                metric.startswith(cell[0].config["task"]["statistics"]) for cell in row if cell
            ):
                lines.append(
                    [method * (label == "ours"), label, *scores, cells.average(row, metric)]
                )
        if paper := PAPER_TABLE1.get(method):
            lines.append(
                ["", "paper", *(f"{value:.2f}" for value in paper[:-1]), f"{paper[-1]:.3f}"]
            )
    header = ["Method", "Source", *map(_arrow, DSPRITES), "Average"]
    oracle = "Oracle: the best evaluation by target error. BN: batch norm before the regressor."
    return _table("RSD Table 1. Summed MAE on dSprites", header, lines, grouped, oracle)


def table2(records: list[Record]) -> Table:
    grouped, lines = group(records), []
    for transfer in dict.fromkeys([*PAPER_TABLE2, *sorted(key[1] for key in grouped)]):
        quoted = dict(zip(COMPARED, PAPER_TABLE2.get(transfer, ()), strict=False))
        name = f"{'dSprites' if transfer in DSPRITES else 'MPI3D'} {_arrow(transfer)}"
        for method in dict.fromkeys([*COMPARED, *sorted(key[0] for key in grouped)]):
            cell = grouped.get((method, transfer))
            ours = [cells.score(cell, metric) for metric in (*GEOMETRY, "domain_statistics_mae")]
            lines.append([name, method, *ours, *map(str, quoted.get(method, ["", "", ""]))])
    header = ["Transfer", "Method", *GEOMETRY.values(), "MAE, domain statistics"]
    header += [f"Paper's {name}" for name in GEOMETRY.values()]
    note = (
        "Cosines are means over batches of test images. The paper has only MPI3D, whose cells "
        "experiment=rsd-table2-mpi3d fills."
    )
    return _table("RSD Table 2. Summed MAE and principal angles", header, lines, grouped, note)


def norms(records: list[Record]) -> tuple[Table, Figure]:
    grouped, lines = group(records), []
    metrics = {"feature_norm": 0, "mae": 3, "domain_statistics_mae": 3, "source_mae": 3}
    points: dict[str, list[tuple[float, float]]] = {}
    error = comparable_error(records)
    for (method, transfer), cell in sorted(
        grouped.items(), key=lambda item: (item[1][0].config["task"]["feature_norm"] or 0, item[0])
    ):
        lines.append(
            [_arrow(transfer), method, *(cells.score(cell, *one) for one in metrics.items())]
        )
        point = fmean(cells.values(cell, "feature_norm")), fmean(cells.values(cell, error))
        points.setdefault(f"{method.split(',')[0]}, {_arrow(transfer)}", []).append(point)
    header = ["Transfer", "Method", "‖F‖", "Target MAE", "With domain statistics", "Source MAE"]
    note = "‖F‖ is the Frobenius norm of a batch of source features. The appendix has no numbers."
    table = _table("RSD A.2. Error against feature norm", header, lines, grouped, note)
    return table, plots.feature_norms(points, "Summed target MAE" + ERROR_NOTES[error])


def _table(
    title: str, header: list[str], lines: list[list[str]], grouped: Cells, note: str
) -> Table:
    firsts = [cell[0] for cell in grouped.values()]
    notes = [
        f"Ours: the last step, with seeds {cells.seed_lists(grouped.values())}.",
        note,
        f"Training: {cells.task_settings(firsts, ('steps', 'image_size', 'batch_size'))}. "
        "The paper's code takes 10,000 to 20,000 steps at 224 pixels.",
        f"Substitutes: {cells.materials(firsts)}.",
        "Weights: "
        + cells.distinct(
            f"{_family(run)} {run.config['task']['weight']:g}"
            for run in firsts
            if run.config["task"]["weight"]
        )
        + ". None was tuned on target labels, but the schedule and the choice of statistics at "
        "budget=cpu were settled with the errors on C→N in view.",
        "The backbone's batch norm is evaluated with running statistics, from training, or with "
        "domain statistics, from the domain's unlabelled images. Unless a row says otherwise: "
        + "; ".join(
            f"{way} for {', '.join(names)}"
            for way in ("running", "domain")
            if (
                names := dict.fromkeys(
                    _family(run) for run in firsts if run.config["task"]["statistics"] == way
                )
            )
        )
        + ".",
    ]
    if collapsed := [
        f"{method} on {_arrow(transfer)}"
        for (method, transfer), cell in grouped.items()
        if any(cells.values(cell, "collapsed"))
    ]:
        notes.append(f"Collapsed to a constant: {cells.distinct(collapsed)}.")
    data = [
        cells.line(run, method=method, transfer=_arrow(transfer))
        for (method, transfer), cell in sorted(grouped.items())
        for run in cell
    ]
    return Table(cells.title(title, firsts), header, lines, notes, data)
