"""Which of a table's columns are a point's coordinates, and their values."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mrd._core.errors import UserError
from mrd.columns import kinds, spelling
from mrd.columns.table import Hints, Part, Table

log = logging.getLogger(__name__)

# A column with this many times the others' spread leaves them a tenth of a squared distance.
# Axes that are called x, y and z share a unit, and a shape may well be long in one of them.
SWAMPING, SWAMPING_AMONG_AXES = 3, 20
NAME_THEM = "dataset.columns=[x,y] names the coordinates."


def chosen(
    table: Table, taken: Sequence[str], owners: np.ndarray, hints: Hints, any_units: bool
) -> pd.DataFrame:
    """The numbers outside the `taken` columns. One that would decide the clusters is refused."""
    found, left_out = {}, []
    # A column without a name is the row numbers that pandas and R write.
    for name in (name for name in table.names if name and name not in taken):
        column = kinds.typed(name, [Part(table, table.cells(name, ""))], hints)
        if column.kind == "number" and np.isfinite(column.values).all():
            found[name] = column.values
        elif column.kind == "number" or column.reason == kinds.MIXED:
            named(table, [name], hints)  # This raises, with the line of the gap or the word.
        else:
            left_out.append(f"{name!r} (it {column.reason})")
    if left_out:
        log.warning("%s: no coordinates, and left out: %s.", table.source, ", ".join(left_out))
    points, names = _as_points(table, found), [*found]
    log.info("Coordinates, unless dataset.columns names others: %s", ", ".join(names))
    steps = points.groupby(owners).diff().dropna()
    is_steady = (steps == 0).all() & (points.nunique() > 1) & (steps != 0).any(axis=None)
    counts_points = (steps == 1).all() & (len(steps) >= 5)
    troubles = [f"{name!r} is the same throughout each set" for name in points.columns[is_steady]]
    troubles += [f"{name!r} counts each set's points" for name in points.columns[counts_points]]
    troubles += [] if any_units else [swamping(points)]
    if trouble := "; ".join(filter(None, troubles)):
        raise UserError(
            f"{table.source}: {trouble}. That may decide the clusters, so list the coordinates, "
            f"with such a column or without: dataset.columns=[{','.join(names[:12])}]."
        )
    return points


def named(table: Table, names: Sequence[object], hints: Hints) -> pd.DataFrame:
    found = {}
    for name in map(str, names):
        part = Part(table, table.texts(name, "dataset.columns"))
        cleaned = Part(table, spelling.cleaned(part.cells))
        found[name] = kinds.measured(name, [cleaned], hints, is_named=True).values
        if not (is_finite := np.isfinite(found[name])).all():
            raise part.error(
                int(is_finite.argmin()),
                f", not a finite number. Mend or remove that row. "
                f"If the column is no coordinate, {NAME_THEM}",
            )
    return _as_points(table, found)


def _as_points(table: Table, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    if not columns:
        raise UserError(f"{table.source} has no column of numbers. {NAME_THEM}")
    return pd.DataFrame(columns)


def swamping(points: pd.DataFrame) -> str:
    """Words for the columns whose scale hides the others from a distance, if there are any."""
    spreads = points.std(ddof=0).sort_values(ascending=False)
    are_axes = {*map(spelling.key, points.columns)} <= {*"xyz"}
    for count in range(len(spreads) // 2, 0, -1):
        rest, least = np.linalg.norm(spreads.iloc[count:]), spreads.iloc[count - 1]
        if least > (SWAMPING_AMONG_AXES if are_axes else SWAMPING) * rest > 0:
            names = " and ".join(map(repr, spreads.index[:count]))
            return f"the spread of {names} is {least / rest:.3g} times the others' together"
    return ""
