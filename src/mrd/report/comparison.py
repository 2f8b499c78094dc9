"""The one comparison table: rows' scores on some data sets, and their paired leads.

Our own tables, the papers' and a user's are all made of these columns.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from statistics import stdev
from typing import Any, Literal, NamedTuple

from matplotlib.figure import Figure

from mrd import plots
from mrd.report import cells, intervals
from mrd.report.cells import Grid, Row
from mrd.report.intervals import Estimate
from mrd.report.render.table import Heading, Score, Table
from mrd.store import records

Spread = Literal["none", "deviation", "interval"]


class Column(NamedTuple):
    heading: str
    data: Sequence[Any]  # The grid's columns, of which this one shows the mean.
    metric: str
    spread: Spread = "deviation"
    digits: int | None = 3  # None if the scores may be of any size
    # Whether the data sets are repeats, as random draws are. An interval then covers their choice.
    is_pooled: bool = False
    direction: int = 0  # of a metric that `records.direction` does not know

    def line(self, grid: Grid, row: Any) -> Row:
        line = grid.line(row, self.data)
        return [[run for cell in line for run in cell]] if self.is_pooled else line

    def level(self, grid: Grid, row: Any) -> Estimate | None:
        """The mean of the row's cells, or None if one of them has no score."""
        scores = [intervals.of_cells([cell], self.metric)[0] for cell in self.line(grid, row)]
        if not scores or not all(part.by_repeat for part in scores):
            return None
        return intervals.average([*map(intervals.level, scores)])

    def lead(self, grid: Grid, row: Any, rival: Any) -> Estimate | None:
        """The mean of the cells' leads. Above 0 is better, if we know which way that is."""
        sign, leads = self.direction or records.direction(self.metric) or 1, []
        for pair in zip(self.line(grid, row), self.line(grid, rival), strict=True):
            ours, theirs = intervals.of_cells(pair, self.metric)[::sign]
            if not (ours.by_repeat and theirs.by_repeat):
                return None
            leads.append(intervals.difference(ours, theirs))
        return intervals.average(leads)

    def score(self, grid: Grid, row: Any) -> str:
        line = self.line(grid, row)
        if (level := self.level(grid, row)) is None:
            return cells.NO_SCORE if line and all(line) else cells.NOT_RUN
        digits = _digits_for(level.mean) if self.digits is None else self.digits
        text = f"{level.mean:.{digits}f}{self._spread(line, level, digits)}"
        if self.is_pooled and (ran := sum(map(bool, grid.line(row, self.data)))) < len(self.data):
            text += f" ({ran} of {len(self.data)})"
        if not (sign := self.direction or records.direction(self.metric)):
            return Score(text)
        # Bold marks the best only among runs with one budget, data set, network and scorer.
        first, data = line[0][0], frozenset(cells.data_of(run) for cell in line for run in cell)
        keys = ["backbone", "scorer", *["statistics"] * ("_statistics_" not in self.metric)]
        settings = str([first.config["task"].get(key) for key in keys])
        contest = first.config["budget"]["name"], cells.is_generated(first), data, settings
        return Score(text, sign * round(level.mean, digits), contest)

    def _spread(self, line: Row, level: Estimate, digits: int) -> str:
        if self.spread == "interval" and level.over == intervals.DOCUMENTS:
            low, _, high = level.interval()
            return f" ({low:z.2f} to {min(high, 1):z.2f})"
        means = cells.by_seed(line, self.metric)
        # A deviation over the shared seeds would not be that of a mean over all the runs.
        is_balanced = all(len(cells.values(cell, self.metric)) == len(means) for cell in line)
        if self.spread == "none" or len(means) < 2 or not is_balanced:
            return ""
        return f" ± {stdev(means.values()):.{digits}f}"

    def panel(self, grid: Grid, paper: Mapping[str, float] | None = None) -> plots.Scores:
        """The rows' scores for a picture, with the paper's."""
        paper = paper or {}
        levels = {row: self.level(grid, row) for row in grid.rows(paper)}
        return {
            row: plots.Measured(*level.interval(), paper.get(row))
            for row, level in levels.items()
            if level
        }


def score(grid: Grid, row: str, data: str, metric: str, digits: int = 3) -> str:
    """One cell's mean and deviation."""
    return Column("", [data], metric, digits=digits).score(grid, row)


def columns(
    groups: Mapping[str, Sequence[str]], metrics: Mapping[str, str], **options: Any
) -> list[Column]:
    """A column for each group of data sets and each metric. Both are given by their headings."""
    return [
        Column(Heading(group, name) if group and name else group or name, data, metric, **options)
        for group, data in groups.items()
        for name, metric in metrics.items()
    ]


def each(names: Iterable[str], marked: Sequence[str] = ()) -> dict[str, Sequence[str]]:
    """Groups of one data set each. A dagger marks those that took part in tuning."""
    return {name + "†" * (name in marked): [name] for name in names}


def lead_text(lead: Estimate) -> Score:
    size = max(abs(end) for end in lead.interval() if math.isfinite(end))
    text = f"{lead.interval():+z.{_digits_for(10 * size)}f}"
    return Score(text if lead.is_paired or math.isinf(lead.error) else f"{text} unpaired")


def _digits_for(size: float) -> int:
    return 6 if 1e-9 < abs(size) < 0.01 else 3 if abs(size) < 1000 else 0


def lead_data(lead: Estimate, name: str) -> dict[str, object]:
    low, mean, high = lead.interval()
    ends = {"_low": low, "_high": high, "_interval": kind_of(lead)} if math.isfinite(high) else {}
    return {name + suffix: value for suffix, value in ({"": mean} | ends).items()}


def kind_of(lead: Estimate) -> str:
    return f"over {lead.over}" + ("" if lead.is_paired else ", unpaired")


def of_scores(
    title: str, grid: Grid, rows: Iterable[str], shown: Sequence[Column], *notes: str
) -> Table:
    """These rows come first, and then any others that the grid has."""
    lines = [[row, *(column.score(grid, row) for column in shown)] for row in grid.rows(rows)]
    return Table(title, ["Method", *(column.heading for column in shown)], lines, [*notes])


def of_leads(
    title: str, grid: Grid, pairs: Iterable[tuple[str, str]], shown: Sequence[Column], note: str
) -> Table | None:
    """Each pair's lead in each pooled column, and how it varies among that column's data sets."""
    header = ["Method", "Against", "In", "Lead", "Won and lost", "Least", "Greatest"]
    lines, data = [], []
    for column, (row, rival) in product(shown, pairs):
        by_data = (column._replace(data=[name]).lead(grid, row, rival) for name in column.data)
        gaps = [round(lead.mean, 3) for lead in by_data if lead]
        if gaps and (lead := column.lead(grid, row, rival)):
            record = f"{sum(gap > 0 for gap in gaps)} to {sum(gap < 0 for gap in gaps)}"
            extremes = (f"{gap:+z.3f}" for gap in (min(gaps), max(gaps)))
            lines.append([row, rival, column.heading, str(lead_text(lead)), record, *extremes])
            data.append(dict(zip(header, lines[-1], strict=True)) | lead_data(lead, "lead"))
    notes = [
        f"Brackets hold a {intervals.CONFIDENCE:.0%} t interval of the differences, with no "
        f"correction for the number of comparisons. {note}"
    ]
    return Table(title, header, lines, notes, data) if lines else None


def picture(panels: Mapping[str, plots.Scores]) -> dict[str, Figure]:
    """The picture of a table that has no samples or curves to show: its scores side by side."""
    filled = {title: panel for title, panel in panels.items() if panel}
    return {"": plots.side_by_side(filled)} if filled else {}
