"""A table's cells by column, and what the user says about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mrd._core.errors import OptionError, UserError
from mrd.tables.spelling import as_text, classes, key

MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}  # Users' names for the decimal mark.
_DECIMAL = re.compile(r"\W{0,3}\d+([.,])(\d\d?|\d{4,})\W{0,3}$")


@dataclass(frozen=True)
class TableOptions:
    """docs/files.md and `mrd.compare` describe them."""

    encoding: str = "utf-8"
    separator: str | None = None
    sheet: str | None = None
    header: bool = True
    quotes: bool | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Sequence[str] | None = None
    text: str | None = None
    set: str | None = None
    label: str | None = None
    group: str | None = None
    columns: Sequence[Any] = ()
    ignore: Sequence[Any] = ()
    categorical: Sequence[Any] = ()

    def __post_init__(self) -> None:
        for name, choices in {"decimal": [*MARKS], "dates": ["day-first", "month-first"]}.items():
            if (value := getattr(self, name)) not in (None, *choices):
                wanted = " or ".join(choices[:2])
                raise OptionError(f"{value!r} is no choice.", f"{{{name}}} must be {wanted}.")
        for name in ("columns", "ignore", "categorical", "missing"):
            if isinstance(value := getattr(self, name), str):
                raise OptionError(f"{value!r} is one text.", f"{{{name}}} must be a list.")

    @cached_property
    def named(self) -> frozenset[str]:
        """The keys of the columns that will be asked for, by which the header is found."""
        # A column of documents or labels that is named by its number is no sign of a header.
        single = [name for name in (self.text, self.label) if name and not str(name).isdigit()]
        single += filter(None, [self.set, self.group])
        return frozenset(map(key, [*single, *self.columns, *self.ignore, *self.categorical]))


@dataclass(frozen=True, eq=False)
class Table:
    source: Path | str
    frame: pd.DataFrame  # Its index says where each row is, and its columns' names may repeat.
    options: TableOptions = TableOptions()
    unit: str = "line"  # What that index counts: lines, rows or items.
    separator: str | None = None  # It is "none" for a document on each line.
    may_lack_header: bool = False  # The row that gave the names looks like the others.

    @cached_property
    def names(self) -> list[str]:
        return [*self.frame.columns]

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.names:
            names.setdefault(key(name), []).append(name)
        return names

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark, if the first rows show one, and only one."""
        cells = self.frame.head(1 + 20_000 // len(self.names)).to_numpy(object).flat
        marks = {
            match[1] for cell in cells if type(cell) is str and (match := _DECIMAL.match(cell))
        }
        return marks.pop() if len(marks) == 1 else None

    def place(self, index: int) -> str:
        return f"{self.unit} {self.frame.index[index]}".lstrip()

    def where(self, index: int) -> str:
        return f"{self.source}, {self.place(index)}"

    def alike(self, wanted: object) -> list[str]:
        """The exact name, or else those that differ only in letter case and spaces."""
        similar = self._by_key.get(key(wanted), [])
        return [name for name in similar if name == str(wanted)] or similar

    def part(self, wanted: object, option: str = "columns") -> "Part":
        if len(matches := self.alike(wanted)) == 1:
            return Part(self, self.frame[matches[0]])
        if matches:
            raise UserError(f"{self.source} has several columns named {wanted!r}. Rename one.")
        remedy = f"Set {{{option}}} to one of them"
        if self.may_lack_header:
            remedy += ", or {no_header} to number the columns from 1"
        elif self.separator:
            remedy += f", or {{separator}} if {self.separator!r} is not the file's"
        names = ", ".join(repr(name[:40]) for name in self.names[:30])
        raise OptionError(f"{self.source} has no column {wanted!r}. It has {names}.", remedy + ".")

    def texts(self, wanted: object, option: str = "columns") -> pd.Series:
        if (index := first_nested(cells := self.part(wanted, option).cells)) is not None:
            raise UserError(f"{self.where(index)}: {cells.name!r} must be text or a number.")
        return as_text(cells).fillna("")

    def names_in(self, wanted: object, option: str) -> list[str]:
        """The names of sets or groups as they were typed, but for what cannot be seen."""
        names = self.texts(wanted, option).str.strip().str.normalize("NFC").tolist()
        if "" in names:
            raise UserError(f"{self.where(names.index(''))}: the {option}, {wanted!r}, is empty.")
        return names

    def labels(self, wanted: object | None) -> list[str]:
        """A column of classes, with "" where there is none."""
        if wanted is None:
            return [""] * len(self.frame)
        return classes(self.texts(wanted, "label"), self.options.missing)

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

    def error(self, index: int, trouble: str, remedy: str) -> OptionError:
        cell = as_text(self.cells.iloc[[index]]).fillna("").iloc[0][:40]
        cause = f"{self.table.where(index)}: {self.cells.name!r} holds {cell!r}{trouble}."
        return OptionError(cause, remedy)


def first_nested(cells: pd.Series) -> int | None:
    """The place of the first cell that is a list, an object or bytes."""
    places = enumerate(cells if cells.dtype.kind == "O" and cells.dtype != "string" else ())
    nested = (k for k, cell in places if type(cell) is bytes or pd.api.types.is_list_like(cell))
    return next(nested, None)
