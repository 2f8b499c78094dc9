"""Our own table: distances for clustering collections of point sets."""

from mrd.report import cells, comparison, draws, origins
from mrd.report.cells import Grid
from mrd.report.claims import Experiment
from mrd.report.comparison import Column
from mrd.report.render.table import Table
from mrd.store.records import Record

CLUSTERED = {name: name.title() for name in ("digits", "shapes", "solids", "objects", "styles")}
CLUSTERED |= {"fashion": "Clothes", "adult": "Adult", "taxis": "Taxis"}
CLASSIFIED = {"musk1": "MUSK1", "elephant": "Elephant"}
KINDS = CLUSTERED | CLASSIFIED
OURS, TIMED_AGAINST = "The default", "Wasserstein"
ROWS = (TIMED_AGAINST, "Sliced Wasserstein", "MMD", "MMD, half as wide", OURS)


def kind(run: Record) -> str:
    return KINDS.get(run.config["dataset"].get("name")) or cells.data_column({})(run)


def column(run: Record) -> str:
    """Each draw is other data, and so has a column of its own until the draws are averaged."""
    return f"{kind(run)} {run.config['dataset'].get('draw', '')}"


def tables(grid: Grid) -> dict[str, Table | None]:
    groups = {
        name: [*dict.fromkeys(column(run) for run in grid.runs if kind(run) == name)]
        for name in (*KINDS.values(), *map(kind, grid.runs))
    }
    bags = {name: groups.pop(name) for name in CLASSIFIED.values()}
    groups["All eight"] = [draw for name in CLUSTERED.values() for draw in groups[name]]
    shown = comparison.columns(groups, {"": "ami"}, spread="none", is_pooled=True)
    shown += comparison.columns(bags, {"": "accuracy"}, spread="none", is_pooled=True)
    seeds = sorted({run.config["seed"] for run in grid.runs})
    notes = [
        f"Means over seeds {', '.join(map(str, seeds))}, each of which draws its own collection. "
        "Every row is told the number of clusters. MUSK1 and Elephant have an SVM's accuracy in "
        "place of AMI, and their seeds draw only the folds.",
        "Options were chosen on other draws of the eight, and the default's on Elephant too.",
        f"Time: the processor's, for all pairs of all collections, as a share of "
        f"{TIMED_AGAINST}'s, on {origins.hardware(grid.runs)}. It leaves out the calibration.",
    ]
    data = [cells.line(run, method=run.row, kind=kind(run)) for run in grid.runs]
    title, rows = "Clustering sets of points. AMI", grid.rows(ROWS)
    table = comparison.of_scores(title, grid, rows, shown, *notes)._replace(data=data)
    timed = Column(
        "", grid.where(lambda run: run.row == TIMED_AGAINST).columns(), "distance_seconds"
    )
    unit, times = timed.level(grid, TIMED_AGAINST), (timed.level(grid, row) for row in rows)
    shares = [f"{time.mean / unit.mean:.2f}" if time and unit else cells.NOT_RUN for time in times]
    table = table.with_column("Time", shares)
    figures = comparison.picture({"AMI on all eight kinds": shown[-3].panel(grid)})
    pairs, title = [(OURS, row) for row in rows if row != OURS], "The default's lead"
    return {
        "": table._replace(figures=figures),
        "-differences": comparison.of_leads(title, grid, pairs, shown[-3:], draws.PAIRED),
    }


_TITLE, _LABELS = "Clustering sets of points", ("method", "kind")
EXPERIMENTS = (Experiment("sets", _TITLE, "TextClustering", column, tables, _LABELS, (), True),)
