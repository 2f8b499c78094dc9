"""A table's cells by column, and what the user says about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mrd._core.errors import UserError
from mrd.columns.spelling import as_text, key, spelt_alike

MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}  # Users' names for the decimal mark.


@dataclass(frozen=True)
class Hints:
    """The options that `mrd.compare` describes."""

    option: str  # This template turns an option's name into what the user types.
    columns: Sequence[Any] = ()
    ignore: Sequence[Any] = ()
    categorical: Sequence[Any] = ()
    missing: Sequence[str] = ()
    group: str | None = None
    decimal: str | None = None
    dates: str | None = None

    def __post_init__(self) -> None:
        for name, choices in {"decimal": [*MARKS], "dates": ["day-first", "month-first"]}.items():
            if (value := getattr(self, name)) not in (None, *choices):
                wanted = " or ".join(choices[:2])
                raise UserError(f"{self.option.format(name)} must be {wanted}, not {value!r}.")
        for name in ("columns", "ignore", "categorical", "missing"):
            if isinstance(value := getattr(self, name), str):
                raise UserError(f"{self.option.format(name)} must be a list, such as [{value!r}].")

    @property
    def remedy(self) -> str:
        """The ways past a word among numbers. Clustering has only the last."""
        typed = self.option.format
        last = f"To leave the column out, list the others in {typed('columns')}."
        if self.option.startswith("dataset."):
            return last
        return f"Or name it in {typed('missing')}, or its column in {typed('categorical')}. {last}"


class Table(NamedTuple):
    source: Path | str
    frame: pd.DataFrame  # Its index says where each row is, and its columns' names may repeat.
    unit: str = "line"  # What that index counts: lines, rows or items.
    separator: str | None = None
    may_lack_header: bool = False  # The row that gave the names looks like the others.

    @property
    def names(self) -> list[str]:
        return [*self.frame.columns]

    def place(self, index: int) -> str:
        return f"{self.unit} {self.frame.index[index]}".lstrip()

    def where(self, index: int) -> str:
        return f"{self.source}, {self.place(index)}"

    def alike(self, wanted: object) -> list[str]:
        """The exact name, or else those that differ only in letter case and spaces."""
        exact = [name for name in self.names if name == str(wanted)]
        return exact or [name for name in self.names if key(name) == key(wanted)]

    def cells(self, wanted: object, option: str) -> pd.Series:
        if len(found := self.alike(wanted)) == 1:
            return self.frame[found[0]]
        if found:
            raise UserError(f"{self.source} has several columns named {wanted!r}. Rename one.")
        remedy = f"Set {option} to one of them"
        if self.may_lack_header:
            remedy += ", or dataset.header=false to number the columns from 1"
        elif self.separator:
            remedy += f", or dataset.separator if {self.separator!r} is not the file's"
        names = ", ".join(repr(name[:40]) for name in self.names[:30])
        raise UserError(f"{self.source} has no column {wanted!r}. It has {names}. {remedy}.")

    def texts(self, wanted: object, option: str) -> pd.Series:
        if (index := first_nested(cells := self.cells(wanted, option))) is not None:
            raise UserError(f"{self.where(index)}: {cells.name!r} must be text or a number.")
        return as_text(cells).fillna("")

    def labels(self, wanted: object | None) -> list[str]:
        """A column of classes, each in one spelling, with "" where there is none."""
        if wanted is None:
            return [""] * len(self.frame)
        return spelt_alike(self.texts(wanted, "dataset.label"))

    def records(self) -> list[dict[str, object]]:
        """The rows by name, with a number after a name that repeats."""
        repeats = enumerate(zip(self.names, self.frame.columns.duplicated(), strict=True), 1)
        names = [f"{name} ({number})" if again else name for number, (name, again) in repeats]
        cells = self.frame.to_numpy(object, na_value=None).tolist()
        return [dict(zip(names, row, strict=True)) for row in cells]


class Part(NamedTuple):
    """One sample's part of a column."""

    table: Table
    cells: pd.Series

    def error(self, index: int, trouble: str) -> UserError:
        cell = as_text(self.cells.iloc[[index]]).fillna("").iloc[0][:40]
        return UserError(f"{self.table.where(index)}: {self.cells.name!r} holds {cell!r}{trouble}")


def first_nested(cells: pd.Series) -> int | None:
    """The place of the first cell that is a list or an object."""
    places = enumerate(cells if cells.dtype == object else ())
    return next(
        (k for k, cell in places if isinstance(cell, bytes) or pd.api.types.is_list_like(cell)),
        None,
    )
