"""A user's sets of numbers: an .npz, or a table with a row for each point."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mrd._core.errors import OptionError, UserError, as_user_error
from mrd._core.inputs import as_points, check_comparable
from mrd._core.options import expanded
from mrd.readers import numpy_files
from mrd.readers.corpus import PointSets
from mrd.store.identity import revised
from mrd.tables import kinds, numbers, reading, spelling
from mrd.tables.column import Column
from mrd.tables.table import Table, TableOptions

log = logging.getLogger(__name__)

NPZ_LAYOUT = (
    "Expected one array of shape (points, dim) for each set, or one of shape (sets, points, dim). "
    "An array of labels is named by dataset.label."
)
# A column with this many times the others' spread leaves them a tenth of a squared distance.
# Axes that are called x, y and z share a unit, and a shape may well be long in one of them.
SWAMPING, SWAMPING_AMONG_AXES = 3, 20
NAME_THEM = "Mend or remove that row. If the column is no coordinate, list the others in {columns}."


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
        arrays = {str(index): points for index, points in enumerate(stack)}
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
        for name, points in filled.items():
            check_comparable(
                next(iter(filled.values())), repr(next(iter(filled))), points, repr(name)
            )
    rows = [{"set": name, "label": text} for name, text in zip(arrays, labels, strict=True)]
    sets = [array.astype(float) for array in arrays.values()]
    if filled and not any_units:
        pooled = np.concatenate([points for points in sets if len(points)])
        if trouble := _swamping(pd.DataFrame(pooled).add_prefix("column ")):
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
    for index, (name, row_label) in enumerate(zip(names, table.labels(label), strict=True)):
        if row_label and set_labels[name] not in ("", row_label):
            raise UserError(
                f"{table.where(index)}: the set {name!r} has two labels, {set_labels[name]!r} and "
                f"{row_label!r}."
            )
        set_labels[name] = row_label or set_labels[name]
    owners = pd.factorize(pd.Series(names))[0]
    if not columns:
        taken = [table.alike(name)[0] for name in (set_column, label) if name is not None]
        coordinates = _chosen_coordinates(table, taken, owners, any_units)
    else:
        coordinates = _named_coordinates(table, columns)
        if not any_units and (trouble := _swamping(coordinates)):  # The user chose them.
            log.warning("The distances will see little else, as %s.", trouble)
    sets = [points.to_numpy(copy=True) for _, points in coordinates.groupby(owners)]
    labels, source = [*set_labels.values()], Path(table.source)
    return PointSets(
        sets,
        labels,
        source,
        table.records(),
        owners.tolist(),
        [*coordinates.columns],
        [*set_labels],
    )


def _chosen_coordinates(
    table: Table, taken: Sequence[str], owners: np.ndarray, any_units: bool
) -> pd.DataFrame:
    """The numbers outside the `taken` columns. One that may decide the clusters is asked about."""
    columns, left_out, troubles = {}, [], []
    # A column without a name is the row numbers that pandas and R write.
    names = [name for name in table.names if name and name not in taken]
    for name, column in zip(names, kinds.of_columns([table], names, NAME_THEM), strict=True):
        if column.kind == "number" and np.isfinite(column.values).all():
            columns[name] = column.values
            troubles += [f"{name!r} may be {column.may_be}"] * bool(column.may_be)
        elif column.kind == "number" or column.reason == kinds.MIXED or _is_unread(table, column):
            _named_coordinates(table, [name])  # This raises, with the line of the gap or the word.
        else:
            left_out.append(f"{name!r} (it {column.reason})")
    if left_out:
        log.warning("%s: no coordinates, and left out: %s.", table.source, ", ".join(left_out))
    if not columns:
        raise OptionError(f"{table.source} has no column of numbers.", "Name them in {columns}.")
    points, names = pd.DataFrame(columns), [*columns]
    log.info("Coordinates, unless dataset.columns names others: %s", ", ".join(names))
    steps = points.groupby(owners).diff().dropna()
    is_steady = (steps == 0).all() & (points.nunique() > 1) & (steps != 0).any(axis=None)
    counts_points = (steps == 1).all() & (len(steps) >= 5)
    troubles += [f"{name!r} is the same throughout each set" for name in points.columns[is_steady]]
    troubles += [f"{name!r} counts each set's points" for name in points.columns[counts_points]]
    if trouble := "; ".join(filter(None, [*troubles, "" if any_units else _swamping(points)])):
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


def _named_coordinates(table: Table, names: Sequence[object]) -> pd.DataFrame:
    columns = {}
    for name in map(str, names):
        read = kinds.measured(name, [part := table.part(name)], is_named=True)
        columns[name] = read[0].values if read else numbers.amounts(part.cells).point
        if not (is_finite := np.isfinite(columns[name])).all():
            raise part.error(int(is_finite.argmin()), ", not a finite number", NAME_THEM)
    return pd.DataFrame(columns)


def _swamping(points: pd.DataFrame) -> str:
    """Words for the columns whose scale hides the others from a distance, if there are any."""
    spreads = points.std(ddof=0).sort_values(ascending=False)
    are_axes = {*map(spelling.key, points.columns)} <= {*"xyz"}
    for count in range(len(spreads) // 2, 0, -1):
        rest, least = np.linalg.norm(spreads.iloc[count:]), spreads.iloc[count - 1]
        if least > (SWAMPING_AMONG_AXES if are_axes else SWAMPING) * rest > 0:
            names = " and ".join(map(repr, spreads.index[:count]))
            return f"the spread of {names} is {least / rest:.3g} times the others' together"
    return ""
