"""The tables of the RSD paper's appendix: its two, and the study of feature norms in A.2."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from mrd import plots
from mrd.report import cells, comparison, origins
from mrd.report.cells import Grid
from mrd.report.claims import Experiment
from mrd.report.comparison import Column
from mrd.report.papers import rsd_claims, rsd_paper
from mrd.report.papers.layouts import Layout
from mrd.report.papers.rsd_paper import DSPRITES, GEOMETRY, STATISTICS, column, under
from mrd.report.render.table import Table

_VARIANT = re.compile(r" with BN|, R = [\d.]+")  # Rows that differ only in this share a curve.


def table1(grid: Grid) -> dict[str, Table]:
    shown = comparison.columns(comparison.each(grid.columns(DSPRITES)), {"": "mae"}, digits=2)
    shown.insert(len(DSPRITES), Column("Avg", DSPRITES, "mae"))
    more = [*shown, Column("On the source", DSPRITES, "source_mae")]
    shown[len(DSPRITES)] = Column("Avg", DSPRITES, "mae", "none")
    return _with_layout(rsd_paper.TABLE1, grid, shown, more, DSPRITES)


def table2(grid: Grid) -> dict[str, Table]:
    transfers = rsd_paper.table2_transfers(grid)
    groups = {
        theirs if ours == theirs else f"{theirs} (ours: dSprites {ours})": [ours]
        for theirs, ours in zip(rsd_paper.ON_MPI3D, transfers, strict=True)
    }
    groups |= {name: [name] for name in grid.columns() if name not in rsd_paper.TRANSFERS.values()}
    shown = [
        column._replace(digits=2 if column.metric == "mae" else 3)
        for column in comparison.columns(groups, GEOMETRY, spread="none")
    ]
    more = comparison.columns(comparison.each(grid.columns()), GEOMETRY)
    return _with_layout(rsd_paper.TABLE2, grid, shown, more, transfers)


def _with_layout(
    layout: Layout, grid: Grid, shown: list[Column], more: list[Column], transfers: Sequence[str]
) -> dict[str, Table]:
    """The paper's numbers belong with the statistics of its code."""
    kind, average = STATISTICS[0], Column("", transfers, "mae")
    remarks = [f"{kind} batch-norm statistics"]
    table = layout.table(under(kind, grid), shown, ["steps", "image_size"], remarks)
    panels = {f"MAE, {way} statistics": average.panel(under(way, grid)) for way in STATISTICS}
    details = _under_both("Every row", grid, layout.printed, more)
    return {"": table, "-details": details._replace(figures=comparison.picture(panels))}


def norms(grid: Grid) -> dict[str, Table]:
    firsts = sorted(grid.firsts, key=lambda run: (run.config["task"]["feature_norm"] or 0, run.row))
    panels: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for statistics in STATISTICS:
        points = panels[f"With {statistics} statistics"] = {}
        for (row, transfer), cell in under(statistics, grid).cells.items():
            if lengths := cells.values(cell, "feature_norm"):
                series = points.setdefault(f"{_VARIANT.sub('', row)}, {transfer}", [])
                series.append((fmean(lengths), fmean(cells.values(cell, "mae"))))
    metrics = {"‖F‖": "feature_norm", "target MAE": "mae", "source MAE": "source_mae"}
    shown = [
        column._replace(digits=3 * (column.metric != "feature_norm"))
        for column in comparison.columns(comparison.each(grid.columns()), metrics)
    ]
    table = _under_both("Error against feature norm", grid, (run.row for run in firsts), shown)
    powers = (run.config["task"]["feature_norm_power"] for run in grid.firsts)
    forms = dict.fromkeys("(‖F‖² − R²)²" if power == 2 else "(‖F‖ − R)²" for power in powers)
    table = table.with_notes(
        "‖F‖ is the Frobenius norm of a batch of source features. Equation 8 is printed as "
        f"(‖F‖² − R)², with R called the expected norm. Here it is {' or '.join(forms)}."
    )
    return {"": table._replace(number="RSD A.2", figures={"": plots.feature_norms(panels)})}


def _under_both(title: str, grid: Grid, first: Iterable[str], shown: list[Column]) -> Table:
    rows, lines = grid.rows(first), []
    for kind in STATISTICS:
        table = comparison.of_scores(title, under(kind, grid), rows, shown)
        lines += [[kind, *line] for line in table.rows]
    notes = [
        "The backbone's batch norm uses running statistics, from training, as in the authors' "
        "code, or domain statistics, from the domain's unlabelled images.",
        f"The last step, with {origins.task_settings(grid.firsts, ('steps', 'image_size'))}. The "
        "paper's code takes 10,000 to 20,000 steps at 224 pixels.",
    ]
    return Table(title, ["Statistics", *table.header], lines, notes)


_LABELS = "method", "transfer"
EXPERIMENTS = tuple(
    Experiment(f"rsd-{name}", title, "FactorRegression", column, tables, _LABELS, claims, True)
    for name, title, tables, claims in (
        ("table1", "Regression with and without batch norm", table1, rsd_claims.TABLE1),
        ("table2", "RSD against the geodesic distance", table2, rsd_claims.TABLE2),
        ("norms", "Does the features' norm matter for regression?", norms, rsd_claims.NORMS),
    )
)
