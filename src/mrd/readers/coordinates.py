"""Which of a table's columns are a point's coordinates, and their values."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mrd._core.errors import OptionError
from mrd.tables import kinds, numbers, spelling
from mrd.tables.column import Column
from mrd.tables.table import Table

log = logging.getLogger(__name__)

# A column with this many times the others' spread leaves them a tenth of a squared distance.
# Axes that are called x, y and z share a unit, and a shape may well be long in one of them.
SWAMPING, SWAMPING_AMONG_AXES = 3, 20
NAME_THEM = "Mend or remove that row. If the column is no coordinate, list the others in {columns}."


def chosen(table: Table, taken: Sequence[str], owners: np.ndarray, any_units: bool) -> pd.DataFrame:
    """The numbers outside the `taken` columns. One that may decide the clusters is asked about."""
    found, left_out, troubles = {}, [], []
    # A column without a name is the row numbers that pandas and R write.
    names = [name for name in table.names if name and name not in taken]
    for name, column in zip(names, kinds.of_columns([table], names, NAME_THEM), strict=True):
        if column.kind == "number" and np.isfinite(column.values).all():
            found[name] = column.values
            troubles += [f"{name!r} may be {column.may_be}"] * bool(column.may_be)
        elif column.kind == "number" or column.reason == kinds.MIXED or _is_unread(table, column):
            named(table, [name])  # This raises, with the line of the gap or the word.
        else:
            left_out.append(f"{name!r} (it {column.reason})")
    if left_out:
        log.warning("%s: no coordinates, and left out: %s.", table.source, ", ".join(left_out))
    if not found:
        raise OptionError(f"{table.source} has no column of numbers.", "Name them in {columns}.")
    points, names = pd.DataFrame(found), [*found]
    log.info("Coordinates, unless dataset.columns names others: %s", ", ".join(names))
    steps = points.groupby(owners).diff().dropna()
    is_steady = (steps == 0).all() & (points.nunique() > 1) & (steps != 0).any(axis=None)
    counts_points = (steps == 1).all() & (len(steps) >= 5)
    troubles += [f"{name!r} is the same throughout each set" for name in points.columns[is_steady]]
    troubles += [f"{name!r} counts each set's points" for name in points.columns[counts_points]]
    if trouble := "; ".join(filter(None, [*troubles, "" if any_units else swamping(points)])):
        raise OptionError(
            f"{table.source}: {trouble}. That may decide the clusters. The columns of numbers "
            f"are [{','.join(names[:12])}].",
            "List the coordinates in {columns}, with such a column or without.",
        )
    return points


def _is_unread(table: Table, column: Column) -> bool:
    """Whether cells that never repeat hold fractions, as tensor(0.83) does and an id does not."""
    cells = spelling.as_text(table.part(column.name).cells.head(200))
    return column.reason == kinds.UNIQUE and cells.str.contains(r"\d\.\d").mean() > 0.5


def named(table: Table, names: Sequence[object]) -> pd.DataFrame:
    found = {}
    for name in map(str, names):
        read = kinds.measured(name, [part := table.part(name)], is_named=True)
        found[name] = read[0].values if read else numbers.amounts(part.cells).point
        if not (is_finite := np.isfinite(found[name])).all():
            raise part.error(int(is_finite.argmin()), ", not a finite number", NAME_THEM)
    return pd.DataFrame(found)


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
