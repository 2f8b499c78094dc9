"""A user's sets of numbers: an .npz, or a table with a row for each point."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import as_points, check_comparable
from mrd._core.paths import expanded
from mrd.readers import cells, coordinates, numpy_files, tables
from mrd.readers.corpus import PointSets
from mrd.readers.labels import classes, identifiers
from mrd.readers.tables import UserTable
from mrd.store.identity import revised

NPZ_LAYOUT = (
    "Expected one array of shape (points, dim) for each set, or one of shape (sets, points, dim). "
    "An array of labels is named by dataset.label."
)


@revised(1)  # Copies of a set are merged whatever the order of their rows.
def points(
    data: Path,
    path: str,
    set: str,
    label: str | None,
    columns: Sequence[str] | None,
    encoding: str,
    separator: str | None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> PointSets:
    source = expanded(str(path))
    if source.suffix.lower() == ".npz":
        return _from_npz(source, label, encoding)
    table = tables.read(source, encoding, separator, [set, label, *(columns or ())], sheet)
    return _from_table(table, set, label, columns, decimal)


def unlabelled(
    path: Path,
    set: str,
    label: str | None,
    columns: Sequence[str] | None,
    encoding: str,
    separator: str | None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> PointSets:
    """Reads sets as `points` does, from a file that need not have the column of labels."""
    if path.suffix.lower() == ".npz":
        return _from_npz(path, label, encoding, optional=True)
    table = tables.read(path, encoding, separator, [set, *(columns or ())], sheet)
    has_labels = columns is None and label in table.names
    return _from_table(table, set, label if has_labels else None, columns, decimal)


def _from_npz(path: Path, label: str | None, encoding: str, optional: bool = False) -> PointSets:
    arrays = numpy_files.read(path, NPZ_LAYOUT)
    label = None if optional and str(label) not in arrays else label
    if label is not None and str(label) not in arrays:
        raise UserError(f"{path} has no array {label!r}. Check dataset.label.")
    given = None if label is None else _labels(path, arrays.pop(str(label)), encoding)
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
    if filled:
        pooled = np.concatenate([one for one in sets if len(one)])
        names = [f"column {place}" for place in range(pooled.shape[1])]
        coordinates.warn_of_swamping(pooled, names, "every column of the arrays is a coordinate.")
    return PointSets(sets, labels, path, rows, range(len(rows)))


def _labels(path: Path, array: np.ndarray, encoding: str) -> list[str]:
    try:
        with as_user_error(f"{path}: the labels are not {encoding} text, so set dataset.encoding"):
            array = np.char.decode(array, encoding) if array.dtype.kind == "S" else array
    except LookupError:
        raise UserError(f"There is no encoding {encoding!r}. Check dataset.encoding.") from None
    return classes(array.ravel().astype(str).tolist())


def _from_table(
    table: UserTable,
    set_column: str,
    label: str | None,
    columns: Sequence[str] | None,
    decimal: str | None,
) -> PointSets:
    if decimal is not None and decimal not in cells.MARKS:
        raise UserError(f"dataset.decimal must be point or comma, not {decimal!r}.")
    names = identifiers(table.texts(set_column, "dataset.set"), "sets")
    labels = table.labels(label)
    members, set_labels = defaultdict(list), dict[str, str]()
    for index, (name, one) in enumerate(zip(names, labels, strict=True)):
        if not name:
            raise UserError(
                f"{table.where(index)}: {set_column!r} is empty. Every point needs a set, so "
                "remove any row of units or notes."
            )
        if one and set_labels.setdefault(name, one) != one:
            raise UserError(
                f"{table.where(index)}: the set {name!r} has two labels, {set_labels[name]!r} and "
                f"{one!r}."
            )
        members[name].append(index)

    if columns is None:
        taken = [table.column(one, "") for one in (set_column, label) if one is not None]
        columns = coordinates.among(table, taken)
    if not columns or isinstance(columns, str):
        raise UserError(f"{table.path} needs columns of coordinates: dataset.columns=[x,y].")
    columns, mark = [*map(str, columns)], decimal and cells.MARKS[decimal]
    found = np.array([coordinates.values(table, column, mark) for column in columns]).T
    coordinates.warn_of_swamping(found, columns)
    numbers = {name: number for number, name in enumerate(members)}
    return PointSets(
        [found[rows] for rows in members.values()],
        [set_labels.get(name, "") for name in members],
        table.path,
        table.rows,
        [numbers[name] for name in names],
        columns,
    )
