"""Sorting records into a table's cells."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from mrd.report import origins
from mrd.store.records import Record

Cell = list[Record]  # one setting's runs, by seed; empty if it was not run
Row = Sequence[Cell]

NOT_RUN, NO_SCORE = "not run", "no score"


class Grid(NamedTuple):
    cells: dict[tuple[Any, Any], Cell]  # by row and column, in the order of their first runs

    def rows(self, first: Iterable[str] = ()) -> list[str]:
        return [*dict.fromkeys([*first, *(row for row, _ in self.cells)])]

    def columns(self, first: Iterable[str] = ()) -> list[str]:
        return [*dict.fromkeys([*first, *(column for _, column in self.cells)])]

    def cell(self, row: Any, column: Any) -> Cell:
        return self.cells.get((row, column), [])

    def line(self, row: Any, columns: Iterable[Any]) -> Row:
        return [self.cell(row, column) for column in columns]

    def where(self, test: Callable[[Record], bool]) -> "Grid":
        return Grid({place: cell for place, cell in self.cells.items() if test(cell[0])})

    def without(self, test: Callable[[Record], bool]) -> "Grid":
        return self.where(lambda run: not test(run))

    def with_metrics(self, metrics: Callable[[Record], Mapping[str, float]]) -> "Grid":
        """Each run gains these metrics, which may take the place of its own."""
        return self.mapped(lambda run: run._replace(metrics={**run.metrics, **metrics(run)}))

    def mapped(self, change: Callable[[Record], Record]) -> "Grid":
        return Grid({place: [*map(change, cell)] for place, cell in self.cells.items()})

    @property
    def runs(self) -> list[Record]:
        return [run for cell in self.cells.values() for run in cell]

    @property
    def firsts(self) -> list[Record]:
        """One run for each cell's settings."""
        return [cell[0] for cell in self.cells.values()]


def grid(records: Iterable[Record], column: Callable[[Record], str]) -> Grid:
    """Sorts runs into cells. If a cell's runs differ in their settings, the latest fill it."""
    by_place: dict[tuple[str, str], Cell] = {}
    for record in records:
        by_place.setdefault((record.row, column(record)), []).append(record)
    for cell in by_place.values():
        repeats = (run for run in cell if _differs_only_in_seed(run, cell[-1]))
        cell[:] = one_for_each_seed(repeats)
    return Grid(by_place)


def one_for_each_seed(runs: Iterable[Record]) -> Cell:
    """The runs in the order of their seeds. Where two have one seed, the later counts."""
    latest = {run.config["seed"]: run for run in runs}
    return [latest[seed] for seed in sorted(latest)]


def _differs_only_in_seed(run: Record, other: Record) -> bool:
    return (
        run.identity | {"seed": None} == other.identity | {"seed": None}
        and origins.checksums(run) == origins.checksums(other)
        and not origins.differing_code([run, other])
    )


def data_column(titles: Mapping[Any, str]) -> Callable[[Record], str]:
    """Names a run's column. `titles` has data sets by name, transfers by (name, source, target)."""

    def column(record: Record) -> str:
        name, dataset = record.config["names"]["dataset"], record.config["dataset"]
        ends = [str(dataset[key]) for key in ("path", "source", "target") if key in dataset]
        untitled = f"{'→'.join(ends)} (your data)" if ends else name
        return titles.get((name, *ends) if ends else name, untitled)

    return column


def noted_under(prefix: str, run: Record) -> Record:
    """The run with only the metrics that have a prefix, such as the scores of real images."""
    names = (name for name in run.metrics if name.startswith(prefix))
    return run._replace(metrics={name.removeprefix(prefix): run.metrics[name] for name in names})


def data_of(record: Record) -> str:
    """A key that runs on the same data set share."""
    return json.dumps(record.identity["dataset"], sort_keys=True)


def is_generated(record: Record) -> bool:
    return record.config["task"].get("generated") is True


def values(cell: Iterable[Record], metric: str) -> list[float]:
    return [record.metrics[metric] for record in cell if metric in record.metrics]


def by_seed(row: Row, metric: str) -> dict[int, float]:
    """Each seed's mean over a row's cells, for the seeds that have a score in all of them."""
    scores = [
        {run.config["seed"]: run.metrics[metric] for run in cell if metric in run.metrics}
        for cell in row
    ]
    shared = (seed for seed in scores[0] if all(seed in of_cell for of_cell in scores))
    return {seed: fmean(of_cell[seed] for of_cell in scores) for seed in shared}


def line(record: Record, /, **labels: object) -> dict[str, object]:
    """One run's labels, origin and metrics, as a line of a table's CSV."""
    config = record.config
    origin = {"source": "ours", "budget": config["budget"]["name"], "seed": config["seed"]}
    return labels | origin | record.metrics
