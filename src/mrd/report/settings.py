"""The settings behind a table's rows, as a table of their own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from mrd.report import origins
from mrd.report.cells import Grid
from mrd.report.render.table import Table
from mrd.store.records import Record

USUAL = "Unless stated"


def table(grid: Grid) -> Table:
    """The first line has the usual options, and each row's line those in which it departs."""
    runs = {row: [run for run in grid.firsts if run.row == row] for row in grid.rows()}
    options = {row: _of(found) for row, found in runs.items()}
    counts = Counter(option for found in options.values() for option in found.items())
    usual = {
        key: value
        for (key, value), count in counts.items()
        if 2 * count > len(runs) and all(key in found for found in options.values())
    }
    lines = [[USUAL, "", _listed(one for one in usual.items() if one[1] != "None")]]
    for row, found in options.items():
        distances = filter(None, (run.config["distance"] for run in runs[row]))
        own = (one for one in found.items() if usual.get(one[0], "None") != one[1])
        described = dict.fromkeys(map(origins.describe, distances))
        lines.append([row, " or ".join(described), _listed(own)])
    header = ["Row", "Distance", "The task's options"]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    return Table("Settings", header, lines, [], data, (0.14, 0.36, 0.42))


def _of(runs: Sequence[Record]) -> dict[str, str]:
    """The task's options in a row's runs, each with every value that it has on some data set."""
    found: dict[str, dict[str, None]] = {}
    for run in runs:
        for key, value in origins.task_options(run).items():
            found.setdefault(key, {})[str(value)] = None
    return {key: " or ".join(values) for key, values in found.items()}


def _listed(options: Iterable[tuple[str, Any]]) -> str:
    return ", ".join(f"{key}={value}" for key, value in options)
