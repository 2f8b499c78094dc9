"""Our own table: distances for clustering collections of point sets."""

from statistics import fmean

from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells, intervals, origins, pictures
from mrd.report.cells import Grid
from mrd.report.experiments import draws
from mrd.report.render.table import Table
from mrd.store.records import Record

DEVELOPED_ON = {"digits": "Digits†", "shapes": "Shapes†", "objects": "Objects†", "adult": "Adult†"}
UNSEEN = {"fashion": "Clothes", "solids": "Solids", "styles": "Styles", "taxis": "Taxis"}
KINDS = DEVELOPED_ON | UNSEEN
OURS, TIMED_AGAINST = "The default", "Wasserstein"
ROWS = (TIMED_AGAINST, "Sliced Wasserstein", "MMD", "MMD, half as wide", OURS)


def kind(run: Record) -> str:
    return KINDS.get(run.config["dataset"].get("name")) or cells.data_column({})(run)


def column(run: Record) -> str:
    """Each draw is other data, and so has a column of its own until the draws are averaged."""
    return f"{kind(run)} {run.config['dataset'].get('draw', '')}"


def build(grid: Grid) -> tuple[Table, Figure | None]:
    rows, kinds = grid.rows(ROWS), [*dict.fromkeys([*KINDS.values(), *map(kind, grid.runs)])]
    runs = {row: [run for run in grid.runs if run.row == row] for row in rows}
    lines = [
        [
            row,
            *(draws.mean_of([x for x in runs[row] if kind(x) == name], "ami") for name in kinds),
            draws.mean_of([run for run in runs[row] if kind(run) in UNSEEN.values()], "ami"),
            _relative_time(grid, row),
        ]
        for row in rows
    ]
    seeds = sorted({run.config["seed"] for run in grid.runs})
    notes = [
        f"Means over seeds {', '.join(map(str, seeds))}, each of which draws its own collection. "
        "Every row is told the number of clusters.",
        "† Every row's options were chosen on other draws of these kinds.",
        f"Time: the processor's, for all pairs of all collections, as a share of "
        f"{TIMED_AGAINST}'s, on {origins.hardware(grid.runs)}. It leaves out the calibration.",
    ]
    data = [cells.line(run, method=run.row, kind=kind(run)) for run in grid.runs]
    title = origins.title("Clustering sets of points. AMI", grid.runs)
    unseen = {
        row: cells.values((run for run in runs[row] if kind(run) in UNSEEN.values()), "ami")
        for row in rows
    }
    panel = {row: plots.Measured(*intervals.mean(x).interval()) for row, x in unseen.items() if x}
    table = Table(title, ["Distance", *kinds, "The four unseen", "Time"], lines, notes, data)
    return table, pictures.of({"AMI on the unseen kinds": panel})


def differences(grid: Grid) -> Table | None:
    """The default's lead on each kind, paired by draw."""
    if not (ours := [run for run in grid.runs if run.row == OURS]):
        return None
    others = [row for row in grid.rows(ROWS) if row != OURS]
    lines = []
    for name in dict.fromkeys([*KINDS.values(), *map(kind, ours)]):
        columns = [*dict.fromkeys(column(run) for run in ours if kind(run) == name)]
        lines.append([name, *(draws.lead(grid, OURS, other, columns) for other in others)])
    header = ["Kind", *(f"Over {other}" for other in others)]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    title = origins.title("The default's lead in AMI", grid.runs)
    return Table(title, header, lines, [draws.INTERVALS], data)


def _relative_time(grid: Grid, row: str) -> str:
    pairs = (
        [cells.values(grid.cell(one, name), "distance_seconds") for one in (row, TIMED_AGAINST)]
        for name in grid.columns()
    )
    if not (shared := [(fmean(ours), fmean(theirs)) for ours, theirs in pairs if ours and theirs]):
        return cells.NOT_RUN
    ours, theirs = map(sum, zip(*shared, strict=True))
    return f"{ours / theirs:.2f}"
