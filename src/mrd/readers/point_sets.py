"""A user's sets of numbers: an .npz, or a table with a row for each point."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mrd._core.errors import OptionError, UserError, as_user_error
from mrd._core.inputs import as_points, check_comparable
from mrd._core.paths import expanded
from mrd.readers import coordinates, numpy_files
from mrd.readers.corpus import PointSets
from mrd.store.identity import revised
from mrd.tables import reading, spelling
from mrd.tables.table import Table, TableOptions

log = logging.getLogger(__name__)

NPZ_LAYOUT = (
    "Expected one array of shape (points, dim) for each set, or one of shape (sets, points, dim). "
    "An array of labels is named by dataset.label."
)


@revised(3)  # Sets' names are taken as typed, and no row or column is left out for a word.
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
    quotes: bool | None = None,
    missing: Sequence[str] | None = None,
) -> PointSets:
    """With `any_units`, the task evens out the columns, so that a wide one does no harm."""
    options = TableOptions(encoding, separator, sheet, header, quotes, decimal, missing=missing)
    options = replace(options, set=set, label=label, columns=columns or ())
    return read(expanded(str(path)), options, any_units)


def read(path: Path, options: TableOptions, any_units: bool, is_new: bool = False) -> PointSets:
    """New sets, which get a run's clusters, need not have its labels."""
    if path.suffix.lower() == ".npz":
        return _from_npz(path, options, any_units, is_new)
    table = reading.read(path, options)
    has_labels = not is_new or (not options.columns and options.label in table.names)
    return _from_table(table, options.label if has_labels else None, any_units)


def _from_npz(path: Path, options: TableOptions, any_units: bool, is_new: bool) -> PointSets:
    arrays, label = numpy_files.read(path, NPZ_LAYOUT), options.label
    if label is not None and str(label) not in arrays and not is_new:
        raise UserError(f"{path} has no array {label!r}. Check dataset.label.")
    given = _labels(path, arrays.pop(str(label)), options) if str(label) in arrays else None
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
        if trouble := coordinates.swamping(pd.DataFrame(pooled).add_prefix("column ")):
            raise UserError(
                f"{path}: {trouble}. That may decide the clusters. Even out the columns with "
                "task.calibrate=true, or keep them as they are with dataset.any_units=true."
            )
    return PointSets(sets, labels, path, rows, range(len(rows)), names=[*arrays])


def _labels(path: Path, array: np.ndarray, options: TableOptions) -> list[str]:
    try:
        array = np.char.decode(array, options.encoding) if array.dtype.kind == "S" else array
    except (LookupError, UnicodeError) as error:
        cause = f"{path}: the labels are not {options.encoding} text ({error})."
        raise OptionError(cause, "Set {encoding}.") from error
    return spelling.classes(pd.Series(array.ravel(), name=options.label), options.missing)


def _from_table(table: Table, label: str | None, any_units: bool) -> PointSets:
    set_column, columns = table.options.set, table.options.columns
    names = table.names_in(set_column, "set")
    set_labels = dict.fromkeys(names, "")
    for index, (name, one) in enumerate(zip(names, table.labels(label), strict=True)):
        if one and set_labels[name] not in ("", one):
            raise UserError(
                f"{table.where(index)}: the set {name!r} has two labels, {set_labels[name]!r} and "
                f"{one!r}."
            )
        set_labels[name] = one or set_labels[name]
    owners = pd.factorize(pd.Series(names))[0]
    if not columns:
        taken = [table.alike(one)[0] for one in (set_column, label) if one is not None]
        found = coordinates.chosen(table, taken, owners, any_units)
    else:
        found = coordinates.named(table, columns)
        if not any_units and (trouble := coordinates.swamping(found)):  # The user chose them.
            log.warning("The distances will see little else, as %s.", trouble)
    sets = [points.to_numpy(copy=True) for _, points in found.groupby(owners)]
    labels, source = [*set_labels.values()], Path(table.source)
    return PointSets(
        sets, labels, source, table.records(), owners.tolist(), [*found.columns], [*set_labels]
    )
