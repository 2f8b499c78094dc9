"""A user's table, in any format: the one reader behind every command."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from mrd._core.errors import UserError
from mrd.readers import grids, headers, labels, user_files
from mrd.readers.grids import Grid
from mrd.readers.user_files import read_text

log = logging.getLogger(__name__)

JSON = (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
OTHER_FORMATS = (".npy", ".npz", ".pkl", ".pickle", ".feather", ".tar", ".tgz", ".pdf", ".docx")
TOTALS = ("total", "totals", "grand total", "subtotal", "sum")
SEPARATORS = ",;\t|"


class UserTable(NamedTuple):
    path: Path
    names: list[str]  # as in the header
    rows: list[dict[str, object]]  # by name, with a number after a name that repeats
    lines: list[int]  # where each row starts in the file
    separator: str | None
    unit: str = "line"  # What `lines` counts: lines, rows or items.

    @property
    def usual_decimal(self) -> str:
        """Spreadsheets separate with semicolons where the comma is the decimal mark."""
        return "," if self.separator == ";" else "."

    def place(self, index: int) -> str:
        return f"{self.unit} {self.lines[index]}"

    def where(self, index: int) -> str:
        return f"{self.path}, {self.place(index)}"

    def column(self, wanted: object, option: str) -> str:
        """The exact name, else the one that differs only in letter case and outer spaces."""
        found = [name for name in self.names if name == str(wanted)] or [
            name for name in self.names if headers.key(name) == headers.key(wanted)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"{self.path} has several columns named {wanted!r}. Rename one.")
        remedy = f"Set {option} to one of them"
        if self.separator:
            remedy += f", or dataset.separator if {self.separator!r} is not the file's"
        names = ", ".join(repr(name[:40]) for name in self.names[:30])
        raise UserError(f"{self.path} has no column {wanted!r}. It has {names}. {remedy}.")

    def texts(self, wanted: object, option: str) -> list[str]:
        """A column as text, with "" for what is missing."""
        name = self.column(wanted, option)
        cells = [row.get(name) for row in self.rows]
        for index, cell in enumerate(cells):
            if isinstance(cell, list | dict | bytes):
                raise UserError(f"{self.where(index)}: {name!r} must be text or a number.")
        return [*map(labels.as_text, cells)]

    def labels(self, wanted: object | None) -> list[str]:
        if wanted is None:
            return [""] * len(self.rows)
        return labels.classes(self.texts(wanted, "dataset.label"))


def read(
    path: Path,
    encoding: str,
    separator: str | None,
    named: Iterable[object] = (),
    sheet: str | None = None,
    has_header: bool = True,
) -> UserTable:
    """Reads a table. The header is found by `named`, the columns that the caller will ask for."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. For a folder of text files, use dataset=folder.")
    kind, wanted = user_files.suffix(path), [name for name in named if name is not None]
    if kind in OTHER_FORMATS:
        raise UserError(f"{path} is not CSV, TSV, JSON, Excel or Parquet. Save it as one of those.")
    if kind in PARQUET or kind in JSON:
        is_json = kind in JSON
        grid = grids.objects(path, read_text(path, encoding)) if is_json else grids.parquet(path)
        table = _of_records(path, grid)
    else:
        if kind in WORKBOOKS:
            grid, separator = _sheet(path, sheet, wanted), None
        else:
            grid, separator = _delimited(path, read_text(path, encoding), separator, wanted)
        table = _of_lines(path, grid, separator, wanted if has_header else None)
    if not table.rows:
        raise UserError(f"{path} has no rows.")
    _warn_of_totals(table)
    keys, first = {*map(headers.key, wanted)}, table.rows[0]
    asked = [cell for name, cell in first.items() if headers.key(name) in keys]
    if asked and not headers.filled(asked):
        _warn(table, table.lines[:1], "is empty in the named columns, as a row of units would be")
    return table


def _sheet(path: Path, sheet: str | None, named: Collection[object]) -> Grid:
    sheets = grids.sheets(path)
    if sheet is not None:
        for name in (one for one in sheets if headers.key(one) == headers.key(sheet)):
            return sheets[name]
        raise UserError(f"{path} has no sheet {sheet!r}. It has {', '.join(map(repr, sheets))}.")
    matches = {
        name: headers.find(grid.rows, named).matches for name, grid in sheets.items() if grid.rows
    }
    best = [name for name, count in matches.items() if count == max(matches.values())]
    if len(best) > 1:
        message = "%s: reading the sheet %r, and not %s. dataset.sheet names another."
        log.warning(message, path, best[0], ", ".join(map(repr, best[1:])))
    return sheets[best[0]] if best else Grid([], [])


def _delimited(
    path: Path, text: str, separator: str | None, named: Collection[object]
) -> tuple[Grid, str]:
    if stated := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=[\r\n])', text):  # as Excel reads it
        separator, text = separator or stated[1], text[stated.end() :]

    def fit(separator: str) -> tuple[float, ...]:
        rows = grids.preview(path, text, separator, headers.DEPTH)
        header = headers.find(rows, named)
        width, *below = [len(row) for row in rows[header.place :] if row] or [0]
        regular = fmean([width == other for other in below] or [True])
        # Under a header of one column, a cell that holds this character is no header of several.
        is_a_guess = not header.matches and any(rows[: header.place])
        if width < 2 or (is_a_guess and not (below and regular > 0.9)):
            return (header.matches,)
        return header.matches, regular, -header.place, width

    if separator is None:
        order = "\t" + SEPARATORS if user_files.suffix(path) == ".tsv" else SEPARATORS
        separator = max(order, key=fit)
    separator = "\t" if separator in ("tab", r"\t") else str(separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise UserError(f"dataset.separator must be one character or tab, not {separator!r}.")
    return grids.delimited(path, text, separator), separator


def _of_records(path: Path, grid: Grid) -> UserTable:
    """A table from a format that names its columns itself, such as JSON or Parquet."""
    names, *rows = grid.rows or [[]]
    keys = _distinct(names)
    named = [dict[str, object](zip(keys, row, strict=True)) for row in rows]
    return UserTable(path, names, named, grid.lines[1:], None, grid.unit)


def _of_lines(
    path: Path, grid: Grid, separator: str | None, named: Collection[object] | None
) -> UserTable:
    """A table from lines of cells. With `named` None it has no header, and columns are numbered."""
    first = next((index for index, row in enumerate(grid.rows) if headers.filled(row)), None)
    if first is None:
        return UserTable(path, [], [], [], separator)
    if named is None:
        start, names = first, [str(number + 1) for number in range(len(grid.rows[first]))]
    else:
        start = headers.find(grid.rows, named).place + 1
        names = [labels.as_text(name).lstrip(" ") for name in grid.rows[start - 1]]
        if start - 1 > first:
            message = "%s: the header is in %s %d. What stands above it is left out."
            log.warning(message, path, grid.unit, grid.lines[start - 1])
    table, keys = UserTable(path, names, [], [], separator, grid.unit), _distinct(names)
    # A header such as "id, body" shows that spaces after a separator are not part of a cell.
    later = grid.rows[start - 1][1:] if separator and named is not None else []
    is_padded = bool(later) and all(name.startswith(" ") for name in later)
    short, repeated, width = [], [], max(headers.filled(names), default=0) + 1
    for line, row in zip(grid.lines[start:], grid.rows[start:], strict=True):
        is_blank = not any(map(headers.is_filled, row))
        # In a table of one column, "" is how an empty document is written.
        if is_blank and not (len(names) == 1 and row == [""]):
            continue
        if any(map(headers.is_filled, row[len(names) :])):
            raise UserError(
                f"{path}, line {line}: {len(row)} cells under a header of {len(names)}. Put quotes "
                f"around text that contains {separator!r}, or set dataset.separator."
            )
        if named is not None and width > 1 and row == grid.rows[start - 1]:
            repeated.append(line)
            continue
        if len(row) < width:
            short.append(line)
        cells = (cell.lstrip(" ") for cell in row) if is_padded else row
        table.rows.append(dict(zip(keys, cells, strict=False)))
        table.lines.append(line)
    _warn(table, repeated, "repeats the header, and is left out")
    _warn(table, short, "has fewer cells than the header, and the others count as empty")
    return table


def _distinct(names: Sequence[str]) -> list[str]:
    first = {name: index for index, name in reversed([*enumerate(names)])}
    return [name if first[name] == k else f"{name} ({k + 1})" for k, name in enumerate(names)]


def _warn_of_totals(table: UserTable) -> None:
    def says_total(cell: object) -> bool:
        return isinstance(cell, str) and cell.strip(" :").casefold() in TOTALS

    lines = [
        line
        for line, row in zip(table.lines, table.rows, strict=True)
        if any(map(says_total, [*row.values()][: None if row is table.rows[-1] else 1]))
    ]
    _warn(table, lines, "looks like a row of totals, and is read like any other")


def _warn(table: UserTable, lines: Sequence[int], what: str) -> None:
    if lines:
        more = f" So do {len(lines) - 1:,} more." if len(lines) > 1 else ""
        log.warning("%s, %s %d %s.%s", table.path, table.unit, lines[0], what, more)
