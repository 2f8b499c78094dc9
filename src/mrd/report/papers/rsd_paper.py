"""What the appendix of the RSD paper (Chen et al. 2021) prints, and how our runs map onto it."""

from collections.abc import Sequence
from itertools import permutations
from statistics import fmean

from mrd.report import cells
from mrd.report.cells import Grid
from mrd.report.papers import layouts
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
GEOMETRY = {"MAE": "mae", "cos θ₁": "first_cosine", "cos θ₃₆": "last_cosine"}
STATISTICS = ("running", "domain")  # the first is that of the authors' code

ON_MPI3D = ("RL→T", "T→RL", "T→RC")
STAND_INS = ("C→N", "C→S", "N→S")  # for those, where MPI3D is not at hand

TABLE1, TABLE2 = layouts.LAYOUTS["rsd-table1"], layouts.LAYOUTS["rsd-table2"]

column = cells.data_column(TRANSFERS)


def under(statistics: str, grid: Grid) -> Grid:
    """The runs with their metrics under one kind of statistics, and with no others.

    The statistics matter more than the method, so nothing compares one kind with the other.
    """

    def viewed(run: Record) -> Record:
        plain = run.metrics if run.config["task"]["statistics"] == statistics else {}
        named = cells.noted_under(f"{statistics}_statistics_", run).metrics
        config = run.config | {"task": run.config["task"] | {"statistics": statistics}}
        return run._replace(config=config, metrics=plain | named)

    return grid.mapped(viewed)


def table2_transfers(grid: Grid) -> Sequence[str]:
    return ON_MPI3D if all(all(grid.line(row, ON_MPI3D)) for row in TABLE2.printed) else STAND_INS


def table2_averages(metric: str) -> dict[str, float]:
    """The paper's, over its three transfers, by row."""
    places = [place for place, key in enumerate([*GEOMETRY.values()] * 3) if key == metric]
    return {row: fmean(TABLE2.means(place)[row] for place in places) for row in TABLE2.printed}
