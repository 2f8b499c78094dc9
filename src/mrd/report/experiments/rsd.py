"""The appendix of the RSD paper (Chen et al. 2021): its two tables, and the study of A.2."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells, origins, pictures, seeds
from mrd.report.cells import Grid
from mrd.report.render.table import Table
from mrd.store.records import Record

INITIALS = {
    "dsprites": {"color": "C", "noisy": "N", "scream": "S"},
    "mpi3d": {"real": "RL", "realistic": "RC", "toy": "T"},
}
TRANSFERS = {
    (name, source, target): f"{initials[source]}→{initials[target]}"
    for name, initials in INITIALS.items()
    for source, target in permutations(initials, 2)
}
DSPRITES = [arrow for key, arrow in TRANSFERS.items() if key[0] == "dsprites"]
GEOMETRY = {"mae": "MAE", "first_cosine": "cos θ first", "last_cosine": "cos θ last"}
STATISTICS = ("running", "domain")  # the first is that of the authors' code

# Summed MAE on each transfer of DSPRITES, then the average.
PAPER_TABLE1 = {
    "Source only": (0.94, 0.90, 0.16, 0.65, 0.08, 0.26, 0.498),
    "Source only with BN": (0.97, 0.92, 0.18, 0.67, 0.08, 0.30, 0.520),
    "DANN": (0.47, 0.46, 0.16, 0.65, 0.05, 0.10, 0.315),
    "DANN with BN": (0.68, 0.71, 0.18, 0.63, 0.06, 0.11, 0.393),
}
AVERAGES = {method: errors[-1] for method, errors in PAPER_TABLE1.items()}
STAND_INS = ("C→N", "C→S", "N→S")  # for Table 2, where MPI3D is not at hand
# GEOMETRY for each of COMPARED, on MPI3D.
COMPARED = ("Source only", "Geodesic", "RSD")
PAPER_TABLE2 = {
    "RL→T": ((0.44, 0.951, 0.029), (0.32, 0.973, 0.097), (0.23, 0.991, 0.049)),
    "T→RL": ((0.51, 0.938, 0.017), (0.52, 0.962, 0.083), (0.41, 0.987, 0.032)),
    "T→RC": ((0.50, 0.935, 0.016), (0.46, 0.966, 0.076), (0.42, 0.985, 0.035)),
}

column = cells.data_column(TRANSFERS)


def under(statistics: str, grid: Grid) -> Grid:
    """The runs with their metrics under one kind of statistics, and with no others.

    The statistics matter more than the method, so nothing compares one kind with the other.
    """
    prefix = f"{statistics}_statistics_"

    def viewed(run: Record) -> Record:
        plain = run.metrics if run.config["task"]["statistics"] == statistics else {}
        named = {
            name.removeprefix(prefix): value
            for name, value in run.metrics.items()
            if name.startswith(prefix)
        }
        config = run.config | {"task": run.config["task"] | {"statistics": statistics}}
        return run._replace(config=config, metrics=plain | named)

    return Grid({key: [*map(viewed, cell)] for key, cell in grid.cells.items()})


def table1(grid: Grid) -> tuple[Table, Figure | None]:
    lines, others = [], grid.columns(DSPRITES)[len(DSPRITES) :]
    for statistics in STATISTICS:
        view = under(statistics, grid)
        for method in grid.rows([*PAPER_TABLE1, "RSD", "MRD"]):
            row, more = view.line(method, DSPRITES), view.line(method, others)
            ours, further = ([cells.score(one, "mae", 2) for one in two] for two in (row, more))
            quoted = [""] * (len(row) + 1)
            if statistics == STATISTICS[0] and (paper := PAPER_TABLE1.get(method)):
                quoted = [*(cells.quoted(value, 2) for value in paper[:-1]), f"{paper[-1]:.3f}"]
            scores = cells.beside([*ours, cells.average(row, "mae")], quoted)
            lines.append([statistics, method, *scores, cells.average(row, "source_mae"), *further])
    columns = [*cells.with_papers([*DSPRITES, "Average"]), "On the source", *others]
    header, note = ["Statistics", "Method", *columns], "BN: batch norm before the regressor."
    table = _table("RSD Table 1. Summed MAE on dSprites", header, lines, grid, note)
    return table, _picture(grid, DSPRITES, AVERAGES)


def table2(grid: Grid) -> tuple[Table, Figure | None]:
    lines, views = [], [under(statistics, grid) for statistics in STATISTICS]
    for transfer in grid.columns(PAPER_TABLE2):
        quoted = dict(zip(COMPARED, PAPER_TABLE2.get(transfer, ()), strict=False))
        family = (
            "dSprites "
            if transfer in DSPRITES
            else "MPI3D "
            if transfer in TRANSFERS.values()
            else ""
        )
        for method in grid.rows(COMPARED):
            if grid.cell(method, transfer) or method in COMPARED:
                ours = _both(views, method, transfer, dict.fromkeys(GEOMETRY, 3))
                theirs = map(str, quoted.get(method, ["", "", ""]))
                lines.append([family + transfer, method, *ours, *theirs])
    header = ["Transfer", "Method", *_headings(GEOMETRY.values())]
    header += [f"Paper's {name}" for name in GEOMETRY.values()]
    note = (
        "Cosines are means over batches of test images. The paper has only MPI3D, whose cells "
        "experiment=rsd-table2-mpi3d fills."
    )
    table = _table("RSD Table 2. Summed MAE and principal angles", header, lines, grid, note)
    transfers = table2_transfers(grid)
    errors = {row: values["mae"] for row, values in table2_averages().items()}
    return table, _picture(grid, transfers, errors if transfers != STAND_INS else {})


def table2_transfers(grid: Grid) -> Sequence[str]:
    paper = [*PAPER_TABLE2]
    return paper if all(all(grid.line(row, paper)) for row in COMPARED) else STAND_INS


def table2_averages() -> dict[str, dict[str, float]]:
    """The paper's, over its three transfers, by row and metric."""
    means = np.mean([*PAPER_TABLE2.values()], axis=0).tolist()
    return {
        row: dict(zip(GEOMETRY, values, strict=True))
        for row, values in zip(COMPARED, means, strict=True)
    }


def _picture(grid: Grid, transfers: Sequence[str], paper: dict[str, float]) -> Figure | None:
    """The paper's numbers belong with the statistics of its code."""
    return pictures.of(
        {
            f"Average MAE, with {kind} statistics": pictures.panel(
                under(kind, grid), transfers, "mae", paper if kind == STATISTICS[0] else None
            )
            for kind in STATISTICS
        }
    )


def norms(grid: Grid) -> tuple[Table, Figure]:
    views = {statistics: under(statistics, grid) for statistics in STATISTICS}
    order = sorted(grid.cells, key=lambda key: (wanted_norm(grid.cells[key][0]) or 0, key))
    digits = {"feature_norm": 0, "mae": 3, "source_mae": 3}
    lines = [[one, row, *_both(views.values(), row, one, digits)] for row, one in order]
    panels: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for statistics, view in views.items():
        points = panels[f"With {statistics} statistics"] = {}
        for row, transfer in order:
            cell = view.cell(row, transfer)
            series = points.setdefault(f"{_family(cell[0])}, {transfer}", [])
            if lengths := cells.values(cell, "feature_norm"):
                series.append((fmean(lengths), fmean(cells.values(cell, "mae"))))
    header = ["Transfer", "Method", *_headings(["‖F‖", "Target MAE", "Source MAE"])]
    note = "‖F‖ is the Frobenius norm of a batch of source features. The appendix has no numbers."
    table = _table("RSD A.2. Error against feature norm", header, lines, grid, note)
    return table, plots.feature_norms(panels)


def _both(views: Iterable[Grid], row: str, transfer: str, digits: dict[str, int]) -> list[str]:
    return [cells.score(view.cell(row, transfer), *one) for view in views for one in digits.items()]


def _headings(names: Collection[str]) -> list[str]:
    return [f"{name}, {statistics}" for statistics in STATISTICS for name in names]


def wanted_norm(run: Record) -> float | None:
    return run.config["task"]["feature_norm"]


def has_tuned_recipe(run: Record) -> bool:
    is_real = column(run) == "C→N" and not cells.is_generated(run)
    return is_real and run.config["task"]["optimiser"]["backbone_share"] == 1


def _family(run: Record) -> str:
    return re.sub(r" with BN|, R = [\d.]+", "", run.row)


def _table(title: str, header: list[str], lines: list[list[str]], grid: Grid, note: str) -> Table:
    firsts = grid.firsts
    notes = [
        f"Ours: the last step, with seeds {seeds.of_table(grid.cells)}. {note}",
        "The backbone's batch norm uses running statistics, from training, as in the authors' "
        "code, or domain statistics, from the domain's unlabelled images.",
        f"Substitutes: {origins.materials(firsts)}; "
        f"{origins.task_settings(firsts, ('steps', 'image_size'))}. The paper's code takes 10,000 "
        "to 20,000 steps at 224 pixels.",
        *(
            ["The schedule and the weights were settled with the errors on C→N in view."]
            if any(map(has_tuned_recipe, firsts))
            else []
        ),
    ]
    if collapsed := [
        f"{run.row} on {column(run)}" for run in grid.runs if run.metrics["collapsed"]
    ]:
        notes.append(f"Collapsed to a constant: {origins.distinct(collapsed)}.")
    data = [cells.line(run, method=run.row, transfer=column(run)) for run in grid.runs]
    return Table(origins.title(title, firsts), header, lines, notes, data)
