"""A user's sets of numbers: an .npz, or a table with a row for each point."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import as_points, check_comparable
from mrd.datasets import numpy_files, tables
from mrd.datasets.corpus import PointSets
from mrd.datasets.tables import UserTable

log = logging.getLogger(__name__)

NPZ_LAYOUT = (
    "Expected one array of shape (points, dim) for each set, or one of shape (sets, points, dim). "
    "An array of labels is named by dataset.label."
)


def points(
    data: Path,
    path: str,
    set: str,
    label: str | None,
    columns: Sequence[str] | None,
    encoding: str,
    separator: str | None,
) -> PointSets:
    source = Path(str(path)).expanduser()
    if source.suffix.lower() == ".npz":
        return _from_npz(source, label)
    return _from_table(tables.read(source, encoding, separator), set, label, columns)


def unlabelled(
    path: Path,
    set: str,
    label: str | None,
    columns: Sequence[str] | None,
    encoding: str,
    separator: str | None,
) -> PointSets:
    """Like `points`, but the labels may be absent, and are no coordinates if they are there."""
    if path.suffix.lower() == ".npz":
        return _from_npz(path, label, optional=True)
    table = tables.read(path, encoding, separator)
    has_labels = columns is None and label in table.names
    return _from_table(table, set, label if has_labels else None, columns)


def _from_npz(path: Path, label: str | None, optional: bool = False) -> PointSets:
    arrays = numpy_files.read(path, NPZ_LAYOUT)
    label = None if optional and str(label) not in arrays else label
    if label is not None and str(label) not in arrays:
        raise UserError(f"{path} has no array {label!r}. Check dataset.label.")
    given = None if label is None else arrays.pop(str(label)).ravel().astype(str).tolist()
    if len(arrays) == 1 and (stack := next(iter(arrays.values()))).ndim == 3:
        arrays = {str(index): one for index, one in enumerate(stack)}
    if not arrays:
        raise UserError(f"{path} has no sets. {NPZ_LAYOUT}")
    labels = [""] * len(arrays) if given is None else given
    if len(labels) != len(arrays):
        raise UserError(f"{path} has {len(arrays)} sets and {len(labels)} labels. {NPZ_LAYOUT}")
    for name, array in arrays.items():
        if array.ndim != 2:
            raise UserError(f"{path}: {name!r} has shape {array.shape}. {NPZ_LAYOUT}")
    with as_user_error(str(path)):
        filled = {
            name: as_points(array, repr(name)) for name, array in arrays.items() if len(array)
        }
        for name, one in filled.items():
            check_comparable(next(iter(filled.values())), repr(next(iter(filled))), one, repr(name))
    rows = [{"set": name, "label": one} for name, one in zip(arrays, labels, strict=True)]
    sets = [array.astype(float) for array in arrays.values()]
    return PointSets(sets, labels, path, rows, range(len(rows)))


def _from_table(
    table: UserTable, set_column: str, label: str | None, columns: Sequence[str] | None
) -> PointSets:
    names = [name.strip() for name in table.texts(set_column, "dataset.set")]
    labels = table.labels(label)
    if columns is None:
        taken = [table.column(one, "") for one in (set_column, label) if one is not None]
        # A column without a name is the row numbers that pandas and R write.
        columns = [name for name in table.names if name.strip() and name not in taken]
        log.info("Coordinates, unless dataset.columns names others: %s", ", ".join(columns))
    if not columns or isinstance(columns, str):
        raise UserError(f"{table.path} needs columns of coordinates: dataset.columns=[x,y].")
    coordinates = np.array([_numbers(table, column) for column in columns]).T

    members, set_labels = defaultdict(list), dict[str, str]()
    for index, (name, one, line) in enumerate(zip(names, labels, table.lines, strict=True)):
        if not name:
            raise UserError(f"{table.path}, line {line}: {set_column!r} is empty.")
        if one and set_labels.setdefault(name, one) != one:
            raise UserError(
                f"{table.path}, line {line}: the set {name!r} has two labels, "
                f"{set_labels[name]!r} and {one!r}."
            )
        members[name].append(index)
    numbers = {name: number for number, name in enumerate(members)}
    return PointSets(
        [coordinates[rows] for rows in members.values()],
        [set_labels.get(name, "") for name in members],
        table.path,
        table.rows,
        [numbers[name] for name in names],
        [*map(str, columns)],
    )


def _numbers(table: UserTable, column: str) -> list[float]:
    numbers = []
    for line, cell in zip(table.lines, table.texts(column, "dataset.columns"), strict=True):
        try:
            # Spreadsheets separate with semicolons where the comma is the decimal mark.
            numbers.append(float(cell.replace(",", ".") if table.separator == ";" else cell))
        except ValueError:
            numbers.append(math.nan)
        if not math.isfinite(numbers[-1]):
            raise UserError(
                f"{table.path}, line {line}: {column!r} holds {cell[:40]!r}, not a finite number. "
                "If it is no coordinate, name those that are: dataset.columns=[x,y]."
            )
    return numbers
