"""A user's sets of numbers: an .npz, or a table with a row for each point."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import as_points, check_comparable
from mrd._core.paths import expanded
from mrd.columns import spelling
from mrd.columns.table import Hints, Table
from mrd.readers import coordinates, numpy_files, tables
from mrd.readers.corpus import PointSets
from mrd.store.identity import revised

log = logging.getLogger(__name__)

NPZ_LAYOUT = (
    "Expected one array of shape (points, dim) for each set, or one of shape (sets, points, dim). "
    "An array of labels is named by dataset.label."
)


@revised(2)  # Copies of a set are merged. Ids and totals are left out, and spellings united.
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
    header: bool = True,
    any_units: bool = False,
) -> PointSets:
    """With `any_units`, the task evens out the columns, so that a wide one does no harm."""
    source = expanded(str(path))
    if source.suffix.lower() == ".npz":
        return _from_npz(source, label, encoding, any_units)
    table = tables.read(source, encoding, separator, [set, label, *(columns or ())], sheet, header)
    return _from_table(table, set, label, columns, decimal, any_units)


def unlabelled(
    path: Path,
    set: str,
    label: str | None,
    columns: Sequence[str] | None,
    encoding: str,
    separator: str | None,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool = True,
) -> PointSets:
    """Reads sets as `points` does, from a file that need not have the column of labels."""
    if path.suffix.lower() == ".npz":
        return _from_npz(path, label, encoding, any_units=True, optional=True)
    table = tables.read(path, encoding, separator, [set, *(columns or ())], sheet, header)
    has_labels = columns is None and label in table.names
    return _from_table(table, set, label if has_labels else None, columns, decimal, any_units=True)


def _from_npz(
    path: Path, label: str | None, encoding: str, any_units: bool, optional: bool = False
) -> PointSets:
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
    if filled and not any_units:
        pooled = np.concatenate([one for one in sets if len(one)])
        _warn_of_swamping(pd.DataFrame(pooled).add_prefix("column "))
    return PointSets(sets, labels, path, rows, range(len(rows)), names=[*arrays])


def _labels(path: Path, array: np.ndarray, encoding: str) -> list[str]:
    try:
        with as_user_error(f"{path}: the labels are not {encoding} text, so set dataset.encoding"):
            array = np.char.decode(array, encoding) if array.dtype.kind == "S" else array
    except LookupError:
        raise UserError(f"There is no encoding {encoding!r}. Check dataset.encoding.") from None
    return spelling.spelt_alike(pd.Series(array.ravel()))


def _from_table(
    table: Table,
    set_column: str,
    label: str | None,
    columns: Sequence[str] | None,
    decimal: str | None,
    any_units: bool,
) -> PointSets:
    hints = Hints("dataset.{}", columns or (), decimal=decimal)
    names = spelling.spelt_alike(table.texts(set_column, "dataset.set"), gaps=False)
    set_labels = dict.fromkeys(names, "")
    for index, (name, one) in enumerate(zip(names, table.labels(label), strict=True)):
        if not name:
            raise UserError(
                f"{table.where(index)}: {set_column!r} is empty. Each point needs a set."
            )
        if one and set_labels[name] not in ("", one):
            raise UserError(
                f"{table.where(index)}: the set {name!r} has two labels, {set_labels[name]!r} and "
                f"{one!r}."
            )
        set_labels[name] = one or set_labels[name]
    owners = pd.factorize(pd.Series(names))[0]
    if columns is None:
        taken = [table.alike(one)[0] for one in (set_column, label) if one is not None]
        found = coordinates.chosen(table, taken, owners, hints, any_units)
    else:
        found = coordinates.named(table, columns, hints)
    if not any_units:
        _warn_of_swamping(found)
    sets = [points.to_numpy(copy=True) for _, points in found.groupby(owners)]
    labels, source = [*set_labels.values()], Path(table.source)
    return PointSets(
        sets, labels, source, table.records(), owners.tolist(), [*found.columns], [*set_labels]
    )


def _warn_of_swamping(points: pd.DataFrame) -> None:
    """The user chose these coordinates, so they are taken as they are."""
    if trouble := coordinates.swamping(points):
        log.warning("The distances will see little else, as %s.", trouble)
