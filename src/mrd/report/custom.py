"""A table of a user's own sweep, by its rows, columns and metric."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import product
from typing import Any

from omegaconf import OmegaConf

from mrd._core.errors import UserError
from mrd.report import cells, origins
from mrd.report.render.table import Table
from mrd.store.records import Record

ABSENT = "–"
OWNER = "records"  # the option that tells published records from a user's own


def build(
    name: str,
    records: list[Record],
    rows: Sequence[str],
    columns: Sequence[str],
    metric: str,
    filters: Sequence[str],
    published: Sequence[Record] = (),
) -> Table:
    """Rows and columns are options as on the command line, and `metric` may list several."""
    metrics = metric.split(",")
    for one in metrics:
        if not any(one in run.metrics for run in (*published, *records)):
            names = (key for run in (*published, *records) for key in run.metrics if "@" not in key)
            raise UserError(
                f"No finished run has the metric {one!r}. These exist: {origins.distinct(names)}."
            )
    runs = [
        (run, origins.options(run) | {"row": run.row, OWNER: owner})
        for owner, found in (("published", published), ("yours", records))
        for run in found
        if run.metrics.keys() & metrics
    ]
    runs = _chosen(runs, [*rows, *columns], filters)
    if len({options[OWNER] for _, options in runs}) > 1 and OWNER not in (*rows, *columns):
        rows = [*rows, OWNER]
    kept = [run for run, _ in runs]
    if mixed := origins.mixed_files(kept):
        raise UserError(
            f"These runs read different versions of {mixed[0]}. Run the earlier ones again and "
            "delete their old folders, or choose with --where key=value."
        )
    grouped: dict[tuple[tuple[Any, ...], ...], list[Record]] = {}
    for run, options in runs:
        place = tuple(tuple(options.get(key, ABSENT) for key in axis) for axis in (rows, columns))
        grouped.setdefault(place, []).append(run)
    for cell in grouped.values():
        _require_one_setting(cell)
        cell[:] = cells.one_for_each_seed(cell)
    downs, acrosses = (sorted({place[axis] for place in grouped}, key=_order) for axis in (0, 1))
    shown = [*product(acrosses, metrics)]
    lines = [
        [*map(str, down), *(_score(grouped.get((down, across), []), one) for across, one in shown)]
        for down in downs
    ]
    header = [
        ", ".join([*map("{}={}".format, columns, across), *([one] if len(metrics) > 1 else [])])
        or one
        for across, one in shown
    ]
    notes = [f"Mean, and deviation if several, over seeds {origins.seed_lists(grouped.values())}."]
    notes += [f"Materials: {materials}."] if (materials := origins.materials(kept)) else []
    if revised := origins.revised_code(kept):
        notes.append(f"Some runs are older than a change to {', '.join(revised)}: run them again.")
    unseen = {"dataset", "dataset.path", "budget"} & {*origins.differing_options(kept)}
    unseen -= {*rows, *columns}
    if unseen - ({"dataset.path"} if "dataset" in (*rows, *columns) else set()):
        notes.append(f"The cells also differ in {', '.join(sorted(unseen))}.")
    data = [
        cells.line(run, **{key: options.get(key) for key in (*rows, *columns)})
        for run, options in runs
    ]
    budgets = origins.distinct(run.config["budget"]["name"] for run in kept)
    title = ", ".join([f"{name}: {', '.join(metrics)}", *filters, f"at budget={budgets}"])
    return Table(title, [*rows, *header], lines, notes, data)


def _chosen(
    runs: list[tuple[Record, dict[str, Any]]], axes: Sequence[str], filters: Sequence[str]
) -> list[tuple[Record, dict[str, Any]]]:
    wanted = dict(map(_filter, filters))
    keys = sorted({key for _, options in runs for key in options})
    for key in (*axes, *wanted):
        if key not in keys:
            ending = [one for one in keys if one.endswith(f".{key}")]
            close = get_close_matches(key, keys, 3) + ending
            raise UserError(f"These runs have no option {key!r}. Try {', '.join(close or keys)}.")
    runs = [pair for pair in runs if all(pair[1].get(key) == one for key, one in wanted.items())]
    if not runs:
        raise UserError(f"No finished run has {' and '.join(filters)}.")
    return runs


def _score(cell: list[Record], metric: str) -> str:
    largest = max(map(abs, cells.values(cell, metric)), default=0)
    return cells.score(cell, metric, 6 if 0 < largest < 0.01 else 3)


def _filter(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--where takes key=value, not {text!r}.")
    parsed: Any = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"]))
    return key, origins.hashable(parsed["value"])


def _order(values: tuple[Any, ...]) -> list[tuple[bool, Any]]:
    return [(False, one) if isinstance(one, int | float) else (True, str(one)) for one in values]


def _require_one_setting(cell: list[Record]) -> None:
    """Refuses a cell whose runs differ in more than their seed, as only seeds are averaged."""
    if differing := origins.differing_options(cell)[:4]:
        if len({run.row for run in cell}) > 1:
            differing.append("row")
        raise UserError(
            f"Runs in one cell differ in {', '.join(differing)}. Add one of those to --rows or "
            "--columns, or choose with --where key=value."
        )
    if len({*map(origins.checksums, cell)}) > 1:
        read = {", ".join(sorted(run.provenance["data"])) for run in cell}
        raise UserError(
            f"Runs in one cell read different files: {' or '.join(sorted(read))}. Repeat the sweep."
        )
