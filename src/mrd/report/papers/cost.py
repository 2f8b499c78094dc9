"""The MRD paper's claim that its distances cost less than the Wasserstein distance."""

from functools import partial
from itertools import product

from mrd.report import claims, comparison, intervals, origins
from mrd.report.cells import Grid
from mrd.report.claims import Claim, Effect, Evidence, Experiment, Protocol, Reading, with_rows
from mrd.report.render.table import Table
from mrd.store.records import Record

VARIANTS = {"MRD": "Algorithm 1", "simplified": "the simplified MRD"}
USES = {"pairs": "for all pairs", "loss": "as a loss"}
SIZES = (16, 32, 64, 128, 256, 512, 1024)
DIMENSIONS = ("2 dimensions", "300 dimensions")


def column(run: Record) -> str:
    return f"{run.config['dataset'].get('dim')} dimensions"


def tables(grid: Grid) -> dict[str, Table]:
    sizes = sorted({size for run in grid.firsts for size in run.config["task"]["sizes"]})
    lines = [
        [USES[use], VARIANTS.get(row, row), dimensions]
        + [comparison.score(grid, row, dimensions, f"{use}_speed_{size}", 2) for size in sizes]
        for use, (row, dimensions) in product(USES, grid.cells)
    ]
    notes = [
        "Each cell is Wasserstein's time over the distance's, so above 1 is faster. They were "
        f"timed on {origins.hardware(grid.runs)}.",
        "Wasserstein has squared costs and POT's simplex. As a loss, forward and backward, it is "
        "the quicker of POT's emd2 and ours. For all pairs both use mrd.pairwise up to 128 "
        "points, where only the MRDs have compiled code, and a loop above.",
        *origins.distances(grid.firsts),
    ]
    header = ["Use", "Distance", "Data", *(f"{size:,} points" for size in sizes)]
    return {"": Table("Speed over the Wasserstein distance's", header, lines, notes)}


def _only(row: str, metric: str, grid: Grid) -> Grid:
    """One distance's runs as the row MRD, with the logarithm of one of their speeds."""
    timed = with_rows({"MRD": row}).view(grid).where(lambda run: metric in run.metrics)
    return timed.with_metrics(lambda run: {"log_speed": claims.log(run.metrics[metric])})


def is_faster(evidence: Evidence) -> list[Effect]:
    return [
        Effect(
            f"Speed over Wasserstein's, in {dimensions}",
            intervals.level(evidence.scores(["MRD"], [dimensions], "log_speed")["MRD"]),
            scale=claims.TIMES._replace(form=".2f"),
        )
        for dimensions in DIMENSIONS
    ]


READINGS = {
    f"{VARIANTS[row]} {USES[use]}, sets of {n}": Reading(partial(_only, row, f"{use}_speed_{n}"))
    for row, use, n in product(VARIANTS, USES, SIZES)
}
_TEXT = "MRD costs less than Wasserstein"
CLAIMS = (Claim("MRD", _TEXT, is_faster, Protocol(), 5, READINGS),)
_TITLE = "What does MRD cost?"
EXPERIMENTS = (Experiment("cost", _TITLE, "Cost", column, tables, ("row", "data"), CLAIMS),)
