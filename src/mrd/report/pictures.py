"""The picture of a table that has no samples or curves to show: its rows' scores, side by side."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from mrd import plots
from mrd.report import intervals
from mrd.report.cells import Grid

Panel = dict[str, plots.Measured]


def panel(
    grid: Grid, columns: Sequence[str], metric: str, paper: Mapping[str, float] | None = None
) -> Panel:
    """The mean over the columns of each row that has them all."""
    paper = paper or {}
    found = {row: intervals.scores(grid.line(row, columns), metric) for row in grid.rows(paper)}
    return {
        row: plots.Measured(*intervals.level(scores).interval(), paper.get(row))
        for row, scores in found.items()
        if scores.by_repeat
    }


def of(panels: Mapping[str, Panel]) -> Figure | None:
    filled = {title: one for title, one in panels.items() if one}
    return plots.side_by_side(filled) if filled else None
