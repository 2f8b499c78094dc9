"""Clustering's corpora, and its random draws of Reuters topics, where the draws are the repeats."""

from collections.abc import Callable, Mapping

from mrd.report import cells, comparison
from mrd.report.cells import Grid
from mrd.report.comparison import Column
from mrd.store.records import Record

CORPORA = {"bbcsport": "BBCSport", "bbc": "BBC News", "reuters": "Reuters"}
METRICS = {"AMI": "ami", "ARI": "ari"}
LABELS = "method", "corpus"
LEADS, PAIRED = "Leads on the draws of Reuters topics", "They are paired by draw."


def is_one(run: Record) -> bool:
    return run.identity["dataset"]["_target_"] in ("drawn", "varied")


def column(titles: Mapping[str, str]) -> Callable[[Record], str]:
    """Names a run's column as `cells.data_column` does, and gives each draw a column of its own."""
    other = cells.data_column(titles)
    return lambda run: (
        f"Reuters draw {run.config['dataset']['draw']}" if is_one(run) else other(run)
    )


def pooled(grid: Grid, heading: str) -> list[Column]:
    """The columns of AMI and ARI over all the grid's draws."""
    groups = {heading: grid.where(is_one).columns()}
    return comparison.columns(groups, METRICS, spread="none", is_pooled=True)


def notes(grid: Grid) -> list[str]:
    drawn = grid.where(is_one)
    if not (sizes := [run.metrics["documents"] for run in drawn.runs]):
        return []
    return [
        f"Draws: {len(drawn.columns())}, each of five of the 18 Reuters topics that have 20 "
        f"stories or more and are in no named corpus, with {min(sizes)} to {max(sizes)} documents. "
        "Draws share topics, so they speak for these 18 and not for text at large."
    ]
