"""Two tables as samples: their columns are matched by name, and typed together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mrd._core.errors import OptionError
from mrd.comparison import samples
from mrd.comparison.dependence import subjects
from mrd.comparison.samples import Samples, is_frame
from mrd.comparison.splits import Groups
from mrd.tables import formats, kinds, labels, spelling
from mrd.tables.column import Column
from mrd.tables.labels import ROW_LABELS
from mrd.tables.spelling import key
from mrd.tables.table import Table, TableOptions, first_nested

COMPARED = ("number", "category")


def as_tables(x: Any, y: Any, options: TableOptions) -> list[Table]:
    """A series, or an array beside a data frame, is matched by place."""
    x, y = (
        sample.collect() if hasattr(type(sample), "collect") else sample for sample in (x, y)
    )  # Polars
    frames = [_as_frame(x, "x"), _as_frame(y, "y")]
    if not (hasattr(x, "columns") and hasattr(y, "columns")):
        widths = [frame.shape[1] for frame in frames]
        if widths[0] != widths[1]:
            raise ValueError("x and y must have the same dimension, not {} and {}".format(*widths))
        names = frames[0 if is_frame(x) else 1].columns
        frames = [frame.set_axis(names, axis=1) for frame in frames]
    return [
        flattened(Table(name, frame.rename(columns=str).reset_index(drop=True), options, "row"))
        for name, frame in zip("xy", frames, strict=True)
    ]


def _as_frame(sample: Any, name: str) -> pd.DataFrame:
    if not is_frame(sample):
        return pd.DataFrame(samples.as_rows(sample, name).numpy())
    # Polars and Arrow offer `to_pandas`.
    frame = pd.DataFrame(sample.to_pandas() if hasattr(sample, "to_pandas") else sample)
    if hasattr(sample, "columns") and (names := [*filter(None, frame.index.names)]):
        frame = frame.reset_index([name for name in names if name not in frame])
    if frame.empty:
        raise ValueError(f"{name} is empty")
    return frame.set_axis(frame.columns.to_flat_index(), axis=1)


def flattened(table: Table) -> Table:
    """With a column for each entry of an object, and of lists of numbers that have one length."""

    def leaves(name: str, cells: pd.Series) -> Iterator[pd.Series]:
        filled = cells.dropna() if first_nested(cells) is not None else cells[:0]
        if len(filled) and filled.map(pd.api.types.is_list_like).all():
            entries = {k for cell in filled if isinstance(cell, dict) for k in cell}
            width = max(len(entries), *map(len, filled))
            formats.require_few(f"{table.source}'s column {name!r}", width * len(cells))
            inner = pd.DataFrame(filled.tolist(), filled.index, dtype=object)
            are_numbers = inner.size and inner.map(pd.api.types.is_number).all(axis=None)
            if are_numbers or isinstance(filled.iloc[0], dict):
                for entry, values in inner.reindex(cells.index).items():
                    yield from leaves(f"{name}.{entry}", values)
                return
        yield cells.rename(name)

    if not any(dtype.kind == "O" and dtype != "string" for dtype in table.frame.dtypes):
        return table
    columns = [leaf for name, cells in table.frame.items() for leaf in leaves(str(name), cells)]
    return replace(table, frame=pd.concat(columns, axis=1)) if columns else table


def matched(tables: Sequence[Table]) -> tuple[Samples, Groups | None]:
    options, (names, lost) = tables[0].options, _shared(tables)
    sizes, told = (len(tables[0].frame), len(tables[1].frame)), groups(tables)
    typed, named = kinds.of_columns(tables, names), {*map(key, options.columns)}
    if len(names) == 1 and typed[0].reason in (labels.DATES, labels.SERIAL):
        named = {key(names[0])}  # Nothing else can be meant.
        typed = [kinds.typed(names[0], [table.part(names[0]) for table in tables], is_named=True)]

    compared, left_out = [], []
    others = [column for column in typed if column.kind in COMPARED]
    for column in typed:
        if key(column.name) not in named | {*map(key, options.categorical)}:
            column = subjects.recognised(column, others, sizes)
        if column.kind in COMPARED or (column.kind == "time" and key(column.name) in named):
            compared.append(column._replace(name=column.name or "the first column"))
        elif column.name not in ROW_LABELS:
            left_out.append(column)
            cells = (table.part(column.name).cells for table in tables)
            a, b = (spelling.trimmed(side, spelling.GAPS).notna() for side in cells)
            side = "B" if a.mean() > b.mean() else "A"
            if a.any() != b.any():
                lost[column.name] = f"is empty in {side}"
            elif abs(a.mean() - b.mean()) > 0.5 and min(sizes) >= 20:
                lost[column.name] = f"is mostly empty in {side}"
    if not compared:
        reasons = [*((column.name, column.reason) for column in left_out), *lost.items()][:12]
        listed = "; ".join(f"{name!r} {why}" for name, why in reasons)
        remedy = "For documents use {text}. For a table, check {separator} and {no_header}."
        is_a_file = isinstance(tables[0].source, Path)
        raise OptionError(f"No column can be compared: {listed}.", remedy if is_a_file else "")
    if told:
        name = tables[0].alike(options.group)[0]
        left_out.append(Column(name, "identifier", "names the groups", np.zeros(sum(sizes))))
    return samples.of_columns(sizes, compared)._replace(left_out=left_out, lost=lost), told


def groups(tables: Sequence[Table]) -> tuple[list[str], list[str]] | None:
    if (name := tables[0].options.group) is None:
        return None
    return tables[0].names_in(name, "group"), tables[1].names_in(name, "group")


def _shared(tables: Sequence[Table]) -> tuple[list[str], dict[str, str]]:
    """The columns to look at, under A's names; and those that one table has lost."""
    options = tables[0].options
    for option in ("columns", "categorical", "ignore"):
        for name in getattr(options, option):
            lacking = [table for table in tables if not table.alike(name)]
            if len(lacking) > (option == "ignore"):
                lacking[0].part(name, option)  # This raises, and lists the columns.
    chosen = {*map(key, options.columns)}
    unwanted = {*map(key, [*options.ignore, *filter(None, [options.group])])}
    wanted = (chosen or {key(name) for table in tables for name in table.names}) - unwanted
    a, b = (dict.fromkeys(name for name in table.names if key(name) in wanted) for table in tables)
    # Letter case counts only where it tells a table's columns apart.
    partners = {
        name: [other for other in tables[1].alike(name) if other == name or other not in a]
        for name in a
    }
    matched = {*ROW_LABELS, *(other for some in partners.values() for other in some)}
    lost = {name: "is only in A" for name in a if not partners[name] and name not in ROW_LABELS}
    lost |= {name: "is only in B" for name in b if name not in matched}
    return [name for name in a if partners[name]], lost
