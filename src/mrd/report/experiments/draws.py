"""Scores on random draws of Reuters topics, where the draws are the repeats."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from mrd import plots
from mrd.report import cells, intervals
from mrd.report.cells import Grid
from mrd.report.render.table import Score
from mrd.store.records import Record

METRICS = ("ami", "ari")
_PREFIX = "Reuters draw "


def column(titles: Mapping[str, str]) -> Callable[[Record], str]:
    """Names a run's column as `cells.data_column` does, and gives each draw a column of its own."""
    other = cells.data_column(titles)
    return lambda run: f"{_PREFIX}{run.config['dataset']['draw']}" if is_one(run) else other(run)


def is_one(run: Record) -> bool:
    return run.identity["dataset"]["_target_"] == "drawn"


def split(grid: Grid) -> tuple[Grid, Grid]:
    """The cells of other data sets, and those of the draws."""
    drawn = {place: cell for place, cell in grid.cells.items() if is_one(cell[0])}
    return Grid({k: cell for k, cell in grid.cells.items() if k not in drawn}), Grid(drawn)


def scores(drawn: Grid, row: str, metric: str) -> dict[int, float]:
    """A row's score on each draw, by the draw's number."""
    return {
        cell[0].config["dataset"]["draw"]: fmean(values)
        for (name, _), cell in drawn.cells.items()
        if name == row and (values := cells.values(cell, metric))
    }


def shared(drawn: Grid, rows: Iterable[str], metric: str) -> dict[str, intervals.Scores]:
    """The rows' scores on the draws that they all have, since some draws are much the easier."""
    found = {row: scores(drawn, row, metric) for row in rows}
    common = set.intersection(*map(set, found.values()))
    return {
        row: intervals.Scores({draw: one[draw] for draw in sorted(common)}, over=intervals.DRAWS)
        for row, one in found.items()
    }


def both_means(drawn: Grid, row: str) -> str:
    """AMI / ARI, which competes by its AMI with the rows that have the same draws."""
    ami, ari = (scores(drawn, row, metric) for metric in METRICS)
    if not ami:
        return cells.NOT_RUN
    text = f"{fmean(ami.values()):.3f} / {fmean(ari.values()):.3f}"
    if len(ami) < len(drawn.columns()):
        text += f" ({len(ami)} draws)"
    first = next(run for run in drawn.firsts if run.row == row)
    contest = tuple(sorted(ami)), first.config["budget"]["name"], cells.is_generated(first)
    return Score(text, round(fmean(ami.values()), 3), contest)


def leads(drawn: Grid, one: str, other: str) -> list[str]:
    """The lead in AMI and in ARI, with intervals, and the draws that AMI gives to each side."""
    amis, aris = (shared(drawn, [one, other], metric) for metric in METRICS)
    ours, theirs = amis[one].by_repeat, amis[other].by_repeat
    if not ours:
        return [cells.NOT_RUN] * 3
    gaps = [round(score - theirs[draw], 3) for draw, score in ours.items()]
    found = (intervals.difference(both[one], both[other]).interval() for both in (amis, aris))
    won_and_lost = f"{sum(gap > 0 for gap in gaps)} to {sum(gap < 0 for gap in gaps)}"
    return [*(f"{interval:+.3f}" for interval in found), won_and_lost]


def mean_of(runs: Sequence[Record], metric: str) -> str:
    """The mean over runs on any data, which competes with the rows that have the same data."""
    if not (values := cells.values(runs, metric)):
        return cells.NOT_RUN
    read = sorted(str([run.identity["dataset"], cells.is_generated(run)]) for run in runs)
    contest = tuple(read), runs[0].config["budget"]["name"]
    return Score(f"{fmean(values):.3f}", round(fmean(values), 3), contest)


def lead(grid: Grid, one: str, other: str, columns: Iterable[str]) -> str:
    """The lead in AMI with its interval, over those of the columns that both rows have."""
    pairs = (
        [cells.values(grid.cell(row, name), "ami") for row in (one, other)] for name in columns
    )
    leads = [fmean(ours) - fmean(theirs) for ours, theirs in pairs if ours and theirs]
    return f"{intervals.mean(leads).interval():+.3f}" if leads else cells.NOT_RUN


def panel(drawn: Grid, rows: Iterable[str]) -> dict[str, plots.Measured]:
    found = {row: scores(drawn, row, "ami").values() for row in rows}
    return {
        row: plots.Measured(*intervals.mean(values).interval())
        for row, values in found.items()
        if values
    }


def notes(drawn: Grid) -> list[str]:
    if not (sizes := [run.metrics["documents"] for run in drawn.runs]):
        return []
    return [
        f"Draws: {len(drawn.columns())}, each of five of the 18 Reuters topics that have 20 "
        f"stories or more and took no part in tuning, with {min(sizes)} to {max(sizes)} documents. "
        "Draws share topics, so they speak for these 18 and not for text at large."
    ]


INTERVALS = (
    f"Brackets hold a {intervals.CONFIDENCE:.0%} t interval of the differences, paired by draw, "
    "with no correction for the number of comparisons."
)
