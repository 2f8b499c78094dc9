"""Our own tables: how well small networks learn with each loss, and how it got its settings."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from scipy.stats import rankdata

from mrd import plots
from mrd.report import cells, comparison, origins
from mrd.report.cells import Cell, Grid
from mrd.report.claims import Experiment
from mrd.report.render.table import Table
from mrd.store.records import Record

PROBLEMS = {
    "thin": "Thin Gaussian",
    "round": "Round Gaussian",
    "mixture": "Mixture",
    "drawing": "Drawing",
    "prior": "Autoencoder's prior",
    "alignment": "Two domains",
    "far": "Far target",
    "narrow": "Narrow target",
    "shape": "Flow onto a shape",
    "colours": "Flow of colours",
}
SCORES = (
    "Lower is better. The Gaussians are scored by the mean of both KL divergences, the mixture by "
    "the accuracy of a nearest neighbour at telling it from the target (0.5 at best), drawing "
    "and the autoencoder by the Fréchet distance in a small classifier's features, and the two "
    "domains by the error in the unlabelled one. The others have their W1 to the target over that "
    "of a second sample of it, which may favour the Wasserstein loss."
)
DEVELOPMENT = " (development form)"
# These follow from the choice of a kernel.
IMPLIED = ("distance.kernel.bandwidth", "distance.kernel.variances")


def column(run: Record) -> str:
    dataset = run.config["dataset"]
    name = PROBLEMS.get(dataset.get("problem"), run.config["names"]["dataset"])
    return name if dataset.get("held_out", True) else name + DEVELOPMENT


def mean_ranks(lines: Mapping[str, Sequence[Cell]], metric: str) -> dict[str, float]:
    """Each complete line's rank by its mean score, from 1 for the best, averaged over problems."""
    means = {
        name: [fmean(cells.values(cell, metric)) for cell in line]
        for name, line in lines.items()
        if all(cells.values(cell, metric) for cell in line)
    }
    if not means:
        return {}
    return dict(zip(means, rankdata([*means.values()], axis=0).mean(1).tolist(), strict=True))


def _results(grid: Grid, metric: str, title: str, note: str) -> Table | None:
    if not cells.values(grid.runs, metric):
        return None
    names = [name for name in grid.columns(PROBLEMS.values()) if name in grid.columns()]
    # A user's run on another form of a problem adds a column, which the ranks leave out.
    ranked = [name for name in names if name in PROBLEMS.values()] or names
    ranks = mean_ranks({row: grid.line(row, ranked) for row in grid.rows()}, metric)
    rows = sorted(grid.rows(), key=lambda row: ranks.get(row, math.inf))
    shown = comparison.columns(comparison.each(names), {"": metric}, digits=None, direction=-1)
    if metric == "score_in_time" or not grid.runs[0].config["task"].get("equal_steps", True):
        shown.append(comparison.Column("Cost of a step", ranked, "step_cost", "none", digits=2))
    table = comparison.of_scores(title, grid, rows, shown, note)
    panel = {row: plots.Measured(*[ranks[row]] * 3) for row in rows if row in ranks}
    texts = [f"{ranks[row]:.2f}" if row in ranks else cells.NOT_RUN for row in rows]
    figures = comparison.picture({"Mean rank, where 1 is the best": panel})
    return table.with_column("Mean rank", texts)._replace(figures=figures)


def tables(grid: Grid) -> dict[str, Table | None]:
    steps = f"Runs have {origins.task_settings(grid.firsts, ['steps', 'batch_size'])}. {SCORES}"
    return {
        "": _results(grid, "score", "Losses at equal steps", steps),
        "-time": _results(grid, "score_in_time", "Losses at equal time", _timing(grid)),
    }


def _blocks(run: Record) -> str:
    return f", in blocks of {block}" if (block := run.config["task"]["block"]) else ""


def at_a_large_batch(grid: Grid) -> dict[str, Table | None]:
    """A loss's runs share a row whatever their blocks, so they arrive in columns of their own."""
    grid = cells.grid((run._replace(row=run.row + _blocks(run)) for run in grid.runs), column)
    note = f"Runs have {origins.task_settings(grid.firsts, ['steps', 'batch_size'])}. "
    return {"": _results(grid, "score", "A large batch at equal time", note + _timing(grid))}


def _timing(grid: Grid) -> str:
    return (
        "Each loss trains for as long as those steps take with MMD. A step's cost, with the "
        f"network's, is measured against that in the same run, on {origins.hardware(grid.runs)}."
    )


def search_column(run: Record) -> str:
    """The settings that a search tries share a row, so each has columns of its own."""
    tried = run.config["task"]["pace"], origins.describe(run.config["distance"])
    return f"{column(run)}; {tried}"


def winners(grid: Grid) -> dict[tuple[str, str], Record]:
    """By loss and problem, a run at the settings with the best mean score."""
    ranked = sorted(grid.cells.values(), key=lambda cell: -fmean(cells.values(cell, "score")))
    return {(cell[0].row.partition(", pace=")[0], column(cell[0])): cell[0] for cell in ranked}


def search(grid: Grid) -> dict[str, Table]:
    best, problems = winners(grid), dict.fromkeys(map(column, grid.runs))

    def chosen(loss: str, problem: str) -> str:
        if (run := best.get((loss, problem))) is None:
            return cells.NOT_RUN
        rivals = (trial for trial in grid.firsts if trial.row.partition(", pace=")[0] == loss)
        varied, options = origins.differing_options(rivals), origins.options(run)
        said = [
            f"{key.rpartition('.')[2]}={options[key]}"
            for key in varied
            if key in options and not key.startswith("dataset") and key not in IMPLIED
        ]
        weight = [f"weight={run.metrics['weight']:g}"] if "weight" in run.metrics else []
        return ", ".join([*said, *weight])

    weights = origins.task_settings(grid.firsts, ["weights"])
    losses = dict.fromkeys(row.partition(", pace=")[0] for row in grid.rows())
    lines = [[loss, *(chosen(loss, problem) for problem in problems)] for loss in losses]
    note = (
        "Each cell has the settings with the best score. Where a network has a loss of its own, "
        f"each was tried with {weights}."
    )
    header = ["Loss", *(problem.removesuffix(DEVELOPMENT) for problem in problems)]
    return {"": Table("The losses' settings", header, lines, [note])}


_SEARCH, _TASK = "How each loss got its settings", "LossTrial"
EXPERIMENTS = (
    Experiment("losses", "Distances as losses", _TASK, column, tables, ("loss", "problem")),
    Experiment("losses-search", _SEARCH, _TASK, search_column, search, ("loss", "setting")),
    Experiment(
        "losses-large",
        "Losses at a large batch",
        _TASK,
        lambda run: column(run) + _blocks(run),
        at_a_large_batch,
        ("loss", "problem"),
    ),
)
