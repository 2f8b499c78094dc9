"""A table of a user's own sweep, by its rows, columns and metric."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from omegaconf import OmegaConf

from mrd._core.errors import UserError
from mrd.report import cells
from mrd.report.render.table import Table, mean_and_deviation
from mrd.store.records import Record

ABSENT = "–"


def build(
    name: str,
    records: list[Record],
    rows: Sequence[str],
    columns: Sequence[str],
    metric: str,
    filters: Sequence[str],
) -> Table:
    """Rows and columns are options as written on the command line; filters are key=value."""
    runs = [(run, _options(run)) for run in records if metric in run.metrics]
    if not runs:
        known = cells.distinct(key for run in records for key in run.metrics if "@" not in key)
        raise UserError(f"No finished run has the metric {metric!r}. These exist: {known}.")
    wanted = dict(map(_filter, filters))
    keys = sorted({key for _, options in runs for key in options})
    for key in (*rows, *columns, *wanted):
        if key not in keys:
            close = get_close_matches(key, keys, 3) + [
                one for one in keys if one.endswith(f".{key}")
            ]
            raise UserError(f"These runs have no option {key!r}. Try {', '.join(close or keys)}.")
    runs = [
        pair for pair in runs if all(pair[1].get(key) == value for key, value in wanted.items())
    ]
    if not runs:
        raise UserError(f"No finished run has {' and '.join(filters)}.")

    grouped: dict[tuple[tuple[Any, ...], ...], list[Record]] = {}
    for run, options in runs:
        place = tuple(tuple(options.get(key, ABSENT) for key in axis) for axis in (rows, columns))
        grouped.setdefault(place, []).append(run)
    for cell in grouped.values():
        _require_one_setting(cell)
    downs, acrosses = (sorted({place[axis] for place in grouped}, key=_order) for axis in (0, 1))
    lines = [
        [*map(str, down), *(_score(grouped.get((down, across)), metric) for across in acrosses)]
        for down in downs
    ]
    header = [", ".join(f"{k}={v}" for k, v in zip(columns, one, strict=True)) for one in acrosses]
    kept = [run for run, _ in runs]
    notes = [f"Mean, and deviation if several, over seeds {cells.seed_lists(grouped.values())}."]
    notes += [f"Materials: {materials}."] if (materials := cells.materials(kept)) else []
    data = [
        cells.line(run, **{key: options.get(key) for key in (*rows, *columns)})
        for run, options in runs
    ]
    title = cells.title(", ".join([f"{name}: {metric}", *filters]), kept)
    return Table(title, [*rows, *(text or metric for text in header)], lines, notes, data)


def _score(cell: list[Record] | None, metric: str) -> str:
    if not cell:
        return cells.NOT_RUN
    values = cells.values(cell, metric)
    return mean_and_deviation(values, 6 if 0 < max(map(abs, values)) < 0.01 else 3)


def _filter(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--where takes key=value, not {text!r}.")
    parsed: Any = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"]))
    return key, _hashable(parsed["value"])


def _options(record: Record) -> dict[str, Any]:
    config = record.config
    names = config["names"] | {"budget": config["budget"]["name"], "seed": config["seed"]}
    groups = {group: config[group] or {} for group in ("task", "dataset", "distance")}
    return dict(_flatten(groups, "")) | names


def _flatten(settings: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield prefix + key, value.get("_target_", "").rpartition(".")[2]
            yield from _flatten(value, f"{prefix}{key}.")
        elif not key.startswith("_"):
            yield prefix + key, _hashable(value)


def _hashable(value: Any) -> Any:
    return str(value) if isinstance(value, list | dict) else value


def _order(values: tuple[Any, ...]) -> list[tuple[bool, Any]]:
    return [(False, one) if isinstance(one, int | float) else (True, str(one)) for one in values]


def _require_one_setting(cell: list[Record]) -> None:
    """Only seeds are averaged."""
    settings = [_options(run) | {"seed": None} for run in cell]
    keys = {key for one in settings for key in one}
    differing = [key for key in keys if len({one.get(key) for one in settings}) > 1]
    if differing:
        shown = sorted(differing, key=lambda key: (key.count("."), key))[:4]
        raise UserError(
            f"Runs in one cell differ in {', '.join(shown)}. Add one of those to --rows or "
            "--columns, or choose with --where key=value."
        )
    if len({str(run.provenance["data"]) for run in cell}) > 1:
        raise UserError(
            f"Runs in one cell read different versions of their data, such as {cell[0].folder} and "
            f"{cell[-1].folder}. Delete the outdated ones."
        )
