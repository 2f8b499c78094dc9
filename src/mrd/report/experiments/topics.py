"""Our own table: text clustering on corpora of many topics, with their number given and not."""

from statistics import fmean

from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells, intervals, origins, pictures, seeds
from mrd.report.cells import Grid
from mrd.report.experiments import draws
from mrd.report.experiments.contest import BLEND, K_MEANS, UMAP, UNTOLD
from mrd.report.render.table import Score, Table
from mrd.store.records import Record

CORPORA = {
    "stackoverflow": "StackOverflow, 20 tags†",
    "banking77": "Banking77, 77 intents†",
    "gnad": "10kGNAD, 9 topics",
    "bbc": "BBC News, 5 topics",
}
# The draws of Reuters topics, by the place of their number in each dozen.
DRAWS = {
    "Reuters, 3 to 6 topics": range(4),
    "Reuters, 8 to 18": range(4, 9),
    "Reuters, 22 to 30†": range(9, 12),
}
ROWS = (K_MEANS, BLEND, UMAP, UNTOLD)
COMPARISONS = ((BLEND, K_MEANS), (UNTOLD, BLEND), (UNTOLD, UMAP))


def _is_draw(run: Record) -> bool:
    return run.identity["dataset"]["_target_"] == "varied"


def column(run: Record) -> str:
    if _is_draw(run):
        return f"Reuters draw {run.config['dataset']['draw']}"
    return cells.data_column(CORPORA)(run)


def _group(run: Record) -> str:
    if not _is_draw(run):
        return column(run)
    return next(
        name for name, places in DRAWS.items() if run.config["dataset"]["draw"] % 12 in places
    )


def build(grid: Grid) -> tuple[Table, Figure | None]:
    groups = [*dict.fromkeys([*CORPORA.values(), *DRAWS, *map(_group, grid.runs)])]
    runs = {row: [run for run in grid.runs if run.row == row] for row in grid.rows(ROWS)}
    lines = [
        [row, *(_cell([run for run in found if _group(run) == name]) for name in groups)]
        for row, found in runs.items()
    ]
    named = {place: cell for place, cell in grid.cells.items() if not _is_draw(cell[0])}
    notes = [
        "In brackets is the mean number of clusters. The first two rows are told the number.",
        f"Means over seeds {seeds.of_table(named) or 'none'}, or over "
        f"{len({column(run) for run in grid.runs if _is_draw(run)})} draws of Reuters topics "
        "in all, with up to 200 stories a topic.",
        "† Half of the tags, the intents and up to twelve of the topics took part in "
        "tuning. The other columns took none.",
        f"Materials: {origins.materials(grid.firsts) or 'none'}.",
    ]
    data = [cells.line(run, method=run.row, corpus=column(run)) for run in grid.runs]
    title = origins.title("Few topics and many. AMI", grid.runs)
    drawn = {row: cells.values(filter(_is_draw, found), "ami") for row, found in runs.items()}
    panel = {row: plots.Measured(*intervals.mean(x).interval()) for row, x in drawn.items() if x}
    picture = pictures.of({"AMI on draws of 3 to 30 topics": panel})
    return Table(title, ["Method", *groups], lines, notes, data), picture


def _cell(runs: list[Record]) -> str:
    if not isinstance(score := draws.mean_of(runs, "ami"), Score):
        return score
    return Score(
        f"{score} ({fmean(cells.values(runs, 'clusters')):.0f})", score.merit, score.contest
    )


def differences(grid: Grid) -> Table | None:
    if not (columns := [*dict.fromkeys(map(column, filter(_is_draw, grid.runs)))]):
        return None
    header = ["Method", "Against", "Lead in AMI"]
    lines = [[one, other, draws.lead(grid, one, other, columns)] for one, other in COMPARISONS]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    title = origins.title("Paired differences on draws of 3 to 30 topics", grid.runs)
    return Table(title, header, lines, [draws.INTERVALS], data)
