"""Our own tables: how well small networks learn with each loss, and how it got its settings."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

from matplotlib.figure import Figure
from numpy import format_float_positional
from scipy.stats import rankdata

from mrd import plots
from mrd.report import cells, origins, pictures, seeds
from mrd.report.cells import Cell, Grid
from mrd.report.render.table import Score, Table
from mrd.store.records import Record

PROBLEMS = {
    "thin": "Thin Gaussian",
    "round": "Round Gaussian",
    "mixture": "Mixture",
    "drawing": "Drawing digits",
    "prior": "Autoencoder's prior",
    "alignment": "Two domains",
}
SCORES = (
    "Lower is better. The Gaussians are scored by the mean of both KL divergences, the mixture by "
    "the accuracy of a nearest neighbour at telling it from the target (0.5 at best), the digits "
    "and the autoencoder by the Fréchet distance in a small classifier's features, and the two "
    "domains by the error in the unlabelled one."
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


def _score(cell: Cell, metric: str) -> str:
    if not (values := cells.values(cell, metric)):
        return cells.NO_SCORE if cell else cells.NOT_RUN
    mean, spread = fmean(values), f" ± {_digits(stdev(values), 2)}" if len(values) > 1 else ""
    return Score(
        _digits(mean, 3) + spread, -float(_digits(mean, 3)), cell[0].config["budget"]["name"]
    )


def _digits(number: float, count: int) -> str:
    """To that many significant digits, and never with an exponent."""
    return format_float_positional(number, count, fractional=False, trim="-")


def _results(grid: Grid, metric: str, title: str, note: str) -> tuple[Table, Figure | None] | None:
    if not cells.values(grid.runs, metric):
        return None
    columns = [one for one in grid.columns(PROBLEMS.values()) if one in grid.columns()]
    rows = {row: grid.line(row, columns) for row in grid.rows()}
    # A user's run on another form of a problem adds a column, which the ranks leave out.
    ranked = [one for one in columns if one in PROBLEMS.values()] or columns
    ranks, lines = mean_ranks({row: grid.line(row, ranked) for row in rows}, metric), []
    for row in sorted(rows, key=lambda row: ranks.get(row, len(rows) + 1)):
        rank = f"{ranks[row]:.2f}" if row in ranks else cells.NOT_RUN
        lines.append([row, rank, *(_score(cell, metric) for cell in rows[row])])
    header = ["Loss", "Mean rank", *columns]
    if metric == "score_in_time":
        header.append("Cost of a step")
        for line in lines:
            costs = [cost for cell in rows[line[0]] for cost in cells.values(cell, "step_cost")]
            line.append(f"{fmean(costs):.2f}" if costs else cells.NO_SCORE)
    notes = [f"{note} Cells are means and deviations over seeds {seeds.of_table(grid.cells)}."]
    if metric == "score":
        notes += [SCORES, f"Problems: {origins.materials(grid.runs)}."]
    data = [cells.line(run, loss=run.row, problem=column(run)) for run in grid.runs]
    panel = {row: plots.Measured(*[ranks[row]] * 3) for row in sorted(ranks, key=ranks.__getitem__)}
    table = Table(origins.title(title, grid.runs), header, lines, notes, data)
    return table, pictures.of({"Mean rank, where 1 is the best": panel})


def at_equal_steps(grid: Grid) -> tuple[Table, Figure | None] | None:
    note = f"Runs have {origins.task_settings(grid.firsts, ['steps', 'batch_size'])}."
    return _results(grid, "score", "Losses at equal steps", note)


def at_equal_time(grid: Grid) -> tuple[Table, Figure | None] | None:
    note = (
        "Each loss trains for as long as those steps take with MMD. A step's cost, with the "
        f"network's, is measured against that in the same run, on {origins.hardware(grid.runs)}."
    )
    return _results(grid, "score_in_time", "Losses at equal time", note)


def search_column(run: Record) -> str:
    """The settings that a search tries share a row, so each has columns of its own."""
    tried = run.config["task"]["pace"], origins.describe(run.config["distance"])
    return f"{column(run)}; {tried}"


def winners(grid: Grid) -> dict[tuple[str, str], Record]:
    """By loss and problem, a run at the settings with the best mean score."""
    ranked = sorted(grid.cells.values(), key=lambda cell: -fmean(cells.values(cell, "score")))
    return {(cell[0].row.partition(", pace=")[0], column(cell[0])): cell[0] for cell in ranked}


def search(grid: Grid) -> Table:
    best, problems = winners(grid), dict.fromkeys(map(column, grid.runs))

    def chosen(loss: str, problem: str) -> str:
        if (run := best.get((loss, problem))) is None:
            return cells.NOT_RUN
        rivals = (one for one in grid.firsts if one.row.partition(", pace=")[0] == loss)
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
    notes = [
        f"Each cell has the settings with the best score, at seeds {seeds.of_table(grid.cells)}. "
        f"Where a network has a loss of its own, each was tried with {weights}.",
        f"Problems: {origins.materials(grid.runs)}.",
    ]
    data = [cells.line(run, loss=run.row, setting=search_column(run)) for run in grid.runs]
    header = ["Loss", *(problem.removesuffix(DEVELOPMENT) for problem in problems)]
    return Table(origins.title("The losses' settings", grid.runs), header, lines, notes, data)
