"""The notes that every table has: its seeds, materials and settings, and what is amiss."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from itertools import combinations
from typing import Any

import yaml

from mrd.report import cells, origins
from mrd.report.cells import Grid
from mrd.report.render.table import Table
from mrd.store.records import Record

# The ragged cells of a large sweep would bury a table's notes. Its CSV has every run.
MOST_NAMED = 8
_GUESSED = yaml.safe_load((resources.files("mrd.report") / "guesses.yaml").read_bytes())
USUAL = "Unless stated"


def origin(grid: Grid, *, materials: bool = True) -> list[str]:
    # A cell of one random draw has the draw's number as its seed, which is no exception to name.
    drawn = grid.where(lambda run: "draw" in run.config["dataset"]).cells
    repeated = Grid({key: cell for key, cell in grid.cells.items() if cell[1:] or key not in drawn})
    seeds = _seeds(repeated)
    note = (
        f"All runs have seed {seeds}."
        if seeds.isdigit()
        else f"Means, and any ±, are over seeds {seeds}."
    )
    notes = [note] * bool(repeated.cells)
    notes += [f"Materials: {text}."] if materials and (text := origins.materials(grid.runs)) else []
    return notes + guesses(grid) + _precisions(grid)


def guesses(grid: Grid) -> list[str]:
    """At budget=paper, what we chose where the paper is silent. A rarer value names its rows."""
    rows = defaultdict[str, dict[str, dict[str, None]]](dict)  # by option and value
    for run in grid.firsts:
        options = origins.options(run) if run.config["budget"]["name"] == "paper" else {}
        for key in (key for key in _GUESSED.get(run.task, ()) if key in options):
            rows[key.partition(".")[2]].setdefault(str(options[key]), {})[run.row] = None
    named = []
    for option, by_value in rows.items():
        usual, *others = sorted(by_value, key=lambda value: -len(by_value[value]))
        exceptions = "; ".join(f"{value} for {', '.join(by_value[value])}" for value in others)
        named.append(f"{option}={usual}" + f" ({exceptions})" * bool(others))
    return [f"Guessed, where the paper is silent: {', '.join(named)}."] * bool(named)


def on_marks(lines: Iterable[Iterable[str]]) -> list[str]:
    has_mark = any("MRD†" in cell for line in lines for cell in line)
    return ["† Not in the paper: our debiased MRD."] * has_mark


def warnings(grid: Grid) -> list[str]:
    notes = []
    if collapsed := [
        f"{count} of {len(cell)} for {row} on {column}"
        for (row, column), cell in grid.cells.items()
        if (count := sum(cells.values(cell, "collapsed")))
    ]:
        notes.append(f"Collapsed runs: {'; '.join(collapsed)}.")
    if mixed := origins.mixed_files(grid.runs):
        notes.append(f"These rows read different versions of {', '.join(mixed)}.")
    if revised := origins.revised_code(grid.runs):
        notes.append(f"Some rows are older than a change to {', '.join(revised)}: run them again.")
    return notes


def seeds_of(runs: Iterable[Record]) -> str:
    return ", ".join(map(str, sorted(run.config["seed"] for run in runs)))


def _seeds(grid: Grid) -> str:
    """The usual seeds and the exceptions, as in "0, 1, 2 (but 0, 1 for MMD; 0 on Reuters)"."""
    seeds = {place: _in_brief(seeds_of(runs)) for place, runs in grid.cells.items()}
    counts = Counter(seeds.values())
    usual = max(counts, key=lambda listed: (counts[listed], len(listed)), default="")
    exceptions = [
        (listed, name)
        for listed in sorted(counts.keys() - {usual})
        for name in _places(seeds, listed)
    ]
    if not exceptions:
        return usual
    named: dict[str, list[str]] = {}
    for listed, name in exceptions[:MOST_NAMED]:
        named.setdefault(listed, []).append(name)
    parts = [f"{listed} {', '.join(names)}" for listed, names in named.items()]
    if unnamed := exceptions[MOST_NAMED:]:
        parts.append(f"and {len(unnamed)} more")
    return f"{usual} (but {'; '.join(parts)})"


def _in_brief(seeds: str) -> str:
    last = seeds.count(",")
    return f"0 to {last}" if last > 5 and seeds == ", ".join(map(str, range(last + 1))) else seeds


def _places(seeds: Mapping[tuple[str, str], str], wanted: str) -> list[str]:
    """Where the cells have these seeds. A whole column or row is named once."""
    others = [place for place, listed in seeds.items() if listed != wanted]
    mixed_rows, mixed_columns = {row for row, _ in others}, {column for _, column in others}
    names = []
    for row, column in (place for place, listed in seeds.items() if listed == wanted):
        if column and column not in mixed_columns:
            row = ""
        elif row and row not in mixed_rows:
            column = ""
        names.append(" ".join(filter(None, [row and f"for {row}", column and f"on {column}"])))
    return [*dict.fromkeys(names)]


def _precisions(grid: Grid) -> list[str]:
    """Says where precision=auto chose differently, as it may if a sweep moves between machines.

    A run that resumed in another precision is listed apart, under "bfloat16 and float32".
    """
    seeds = defaultdict[str, dict[str, set[int]]](dict)  # by precision and column
    for (_, column), runs in grid.cells.items():
        for run in runs:
            if precision := origins.chosen_precision(run):
                seeds[precision].setdefault(column, set()).add(run.config["seed"])
    if len(seeds) < 2:
        return []
    shared = defaultdict[str, set[int]](set)
    for first, second in combinations(seeds.values(), 2):
        for column in first:
            shared[column] |= first[column] & second.get(column, set())
    chosen = (f"{name} for {_seeds_by_column(seeds[name])}" for name in sorted(seeds))
    pairs = (
        f"Rows differ in it at {_seeds_by_column(shared)}, which their gaps include."
        if any(shared.values())
        else "The rows of one seed share it."
    )
    return [f"precision=auto chose {'. It chose '.join(chosen)}. {pairs}"]


def _seeds_by_column(seeds: Mapping[str, set[int]]) -> str:
    return origins.distinct(
        f"seed{'s' * (len(numbers) > 1)} {', '.join(map(str, sorted(numbers)))}"
        + (f" on {column}" if column else "")
        for column, numbers in seeds.items()
        if numbers
    )


def settings_table(grid: Grid) -> Table:
    """The first line has the usual options, and each row's line those in which it departs."""
    runs = {row: [run for run in grid.firsts if run.row == row] for row in grid.rows()}
    options = {row: _options_of(of_row) for row, of_row in runs.items()}
    counts = Counter(option for of_row in options.values() for option in of_row.items())
    usual = {
        key: value
        for (key, value), count in counts.items()
        if 2 * count > len(runs) and all(key in of_row for of_row in options.values())
    }
    lines = [[USUAL, "", _listed(option for option in usual.items() if option[1] != "None")]]
    for row, of_row in options.items():
        distances = filter(None, (run.config["distance"] for run in runs[row]))
        own = (option for option in of_row.items() if usual.get(option[0], "None") != option[1])
        described = dict.fromkeys(map(origins.describe, distances))
        lines.append([row, " or ".join(described), _listed(own)])
    header = ["Row", "Distance", "The task's options"]
    data = [dict[str, object](zip(header, line, strict=True)) for line in lines]
    return Table("Settings", header, lines, [], data, (0.14, 0.36, 0.42))


def _options_of(runs: Sequence[Record]) -> dict[str, str]:
    """The task's options in a row's runs, each with every value that it has on some data set."""
    by_key: dict[str, dict[str, None]] = {}
    for run in runs:
        for key, value in origins.task_options(run).items():
            by_key.setdefault(key, {})[str(value)] = None
    return {key: " or ".join(values) for key, values in by_key.items()}


def _listed(options: Iterable[tuple[str, Any]]) -> str:
    return ", ".join(f"{key}={value}" for key, value in options)
