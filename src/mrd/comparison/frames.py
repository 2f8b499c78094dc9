"""Two tables as samples: their columns are matched by name, and typed together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mrd._core.errors import UserError
from mrd.columns import kinds, spelling
from mrd.columns.column import Column
from mrd.columns.spelling import key
from mrd.columns.table import Hints, Part, Table
from mrd.comparison import samples
from mrd.comparison.dependence import subjects
from mrd.comparison.samples import Samples, is_frame
from mrd.comparison.splits import Groups

COMPARED = ("number", "category")


def as_tables(x: Any, y: Any) -> list[Table]:
    """A series, or an array beside a data frame, is matched by place."""
    frames = [_as_frame(x, "x"), _as_frame(y, "y")]
    if not (hasattr(x, "columns") and hasattr(y, "columns")):
        widths = [frame.shape[1] for frame in frames]
        if widths[0] != widths[1]:
            raise ValueError("x and y must have the same dimension, not {} and {}".format(*widths))
        names = frames[0 if is_frame(x) else 1].columns
        frames = [frame.set_axis(names, axis=1) for frame in frames]
    return [
        Table(name, frame.rename(columns=str).reset_index(drop=True), "row")
        for name, frame in zip("xy", frames, strict=True)
    ]


def _as_frame(sample: Any, name: str) -> pd.DataFrame:
    if not is_frame(sample):
        return pd.DataFrame(samples.as_rows(sample, name).numpy())
    # Polars and Arrow offer `to_pandas`.
    frame = pd.DataFrame(sample.to_pandas() if hasattr(sample, "to_pandas") else sample)
    if frame.empty:
        raise ValueError(f"{name} is empty")
    return frame.set_axis(frame.columns.to_flat_index(), axis=1)


def matched(tables: Sequence[Table], hints: Hints) -> tuple[Samples, Groups | None]:
    names, lost = _shared(tables, hints)
    sizes, labels = (len(tables[0].frame), len(tables[1].frame)), groups(tables, hints)
    typed, named = [], {*map(key, hints.columns)}
    for name in names:
        parts = [Part(table, table.cells(name, "")) for table in tables]
        column = kinds.typed(name, parts, hints, key(name) in named)
        if len(names) == 1 and column.reason in kinds.OF_LABELS:  # Nothing else can be meant.
            column, named = kinds.typed(name, parts, hints, is_named=True), {key(name)}
        typed.append(column)

    compared, left_out = [], []
    for column in typed:
        if column.levels and key(column.name) not in named | {*map(key, hints.categorical)}:
            others = [one for one in typed if one.kind in COMPARED and one is not column]
            column = subjects.recognised(column, others, sizes) if others else column
        if column.kind in COMPARED or (column.kind == "time" and key(column.name) in named):
            compared.append(column)
        else:
            left_out.append(column)
            cells = (spelling.cleaned(table.cells(column.name, "")) for table in tables)
            empty = [side for side, one in zip("AB", cells, strict=True) if not one.count()]
            if len(empty) == 1:
                lost[column.name] = f"is empty in {empty[0]}"
    if not compared:
        reasons = [*((one.name, one.reason) for one in left_out), *lost.items()][:12]
        listed = "; ".join(f"{name!r} {why}" for name, why in reasons)
        raise UserError(f"No column can be compared: {listed}.")
    if labels:
        name = tables[0].alike(hints.group)[0]
        left_out.append(Column(name, "identifier", "names the groups", np.zeros(sum(sizes))))
    return samples.of_columns(sizes, compared)._replace(left_out=left_out, lost=lost), labels


def groups(tables: Sequence[Table], hints: Hints) -> tuple[list[str], list[str]] | None:
    if hints.group is None:
        return None
    option = hints.option.format("group")
    parts = [Part(table, table.texts(hints.group, option)) for table in tables]
    labels = spelling.spelt_alike(pd.concat([part.cells for part in parts]), gaps=False)
    sides = labels[: len(parts[0].cells)], labels[len(parts[0].cells) :]
    for table, side in zip(tables, sides, strict=True):
        if "" in side:
            raise UserError(f"{table.where(side.index(''))}: the group, {hints.group!r}, is empty.")
    return sides


def _shared(tables: Sequence[Table], hints: Hints) -> tuple[list[str], dict[str, str]]:
    """The columns to look at, under A's names; and those that one table has lost."""
    for option in ("columns", "categorical", "ignore"):
        for name in getattr(hints, option):
            lacking = [table for table in tables if not table.alike(name)]
            if len(lacking) > (option == "ignore"):
                lacking[0].cells(name, hints.option.format(option))  # This raises, and lists them.
    chosen = {*map(key, hints.columns)}
    # pandas and R write the rows' numbers under no name, which pandas reads as "Unnamed: 0".
    unwanted = {"", "unnamed: 0", *map(key, [*hints.ignore, *filter(None, [hints.group])])}
    a, b = (
        [
            name
            for name in dict.fromkeys(table.names)
            if key(name) not in unwanted and key(name) in (chosen or {key(name)})
        ]
        for table in tables
    )
    # Letter case counts only where it tells a table's columns apart.
    partners = {
        name: [one for one in tables[1].alike(name) if one == name or one not in a] for name in a
    }
    found = {one for some in partners.values() for one in some}
    lost = {name: "is only in A" for name in a if not partners[name]}
    lost |= {name: "is only in B" for name in b if name not in found}
    return [name for name in a if partners[name]], lost
