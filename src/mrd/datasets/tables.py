"""A user's table: CSV, TSV or JSON Lines."""

import csv
import io
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mrd._core.errors import UserError

log = logging.getLogger(__name__)

LARGEST_FILE = 500 * 10**6
JSON_LINES = (".jsonl", ".ndjson", ".json")
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip", ".npy", ".pkl")
TOTALS = ("total", "totals", "grand total", "sum")
SEPARATORS = ",;\t"


class UserTable(NamedTuple):
    path: Path
    names: list[str]  # as in the header
    rows: list[dict[str, object]]  # by name, with a number after a name that repeats
    lines: list[int]  # where each row starts in the file
    separator: str | None

    def column(self, wanted: object, option: str) -> str:
        """The exact name, else the one that differs only in letter case and outer spaces."""
        found = [name for name in self.names if name == str(wanted)] or [
            name for name in self.names if name.strip().casefold() == str(wanted).strip().casefold()
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"{self.path} has several columns named {wanted!r}. Rename one.")
        remedy = f"Set {option} to one of them"
        if self.separator:
            remedy += (
                f". The header must come first, separated by {self.separator!r} unless you set "
                "dataset.separator"
            )
        names = ", ".join(repr(name[:40]) for name in self.names[:30])
        raise UserError(f"{self.path} has no column {wanted!r}. It has {names}. {remedy}.")

    def texts(self, wanted: object, option: str) -> list[str]:
        """A column as text, with "" for what is missing."""
        name = self.column(wanted, option)
        cells = [row.get(name) for row in self.rows]
        for line, cell in zip(self.lines, cells, strict=True):
            if isinstance(cell, list | dict):
                raise UserError(f"{self.path}, line {line}: {name!r} must be text or a number.")
        return ["" if cell is None else str(cell) for cell in cells]

    def labels(self, wanted: object | None) -> list[str]:
        if wanted is None:
            return [""] * len(self.rows)
        labels = [label.strip() for label in self.texts(wanted, "dataset.label")]
        if len({label.casefold() for label in labels}) < len(set(labels)):
            log.warning("Some labels differ only in letter case, and count as different classes.")
        return labels


def require_small(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        raise UserError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit is {LARGEST_FILE / 1e6:,.0f} MB."
        )


def read_text(path: Path, encoding: str) -> str:
    require_small(path, path.stat().st_size)
    remedy = "Set dataset.encoding, for example to cp1252 or utf-16."
    try:
        text = path.read_bytes().decode(str(encoding)).removeprefix("\ufeff")
    except LookupError:
        raise UserError(f"There is no encoding {encoding!r}. {remedy}") from None
    except UnicodeError as error:
        raise UserError(f"{path} is not {encoding} text ({error}). {remedy}") from error
    if "\0" in text:
        raise UserError(f"{path} is not {encoding} text: it has NUL characters. {remedy}")
    return text


def read(path: Path, encoding: str, separator: str | None) -> UserTable:
    if path.is_dir():
        raise UserError(f"{path} is a folder. For a folder of text files, use dataset=folder.")
    if path.suffix.lower() in OTHER_FORMATS:
        raise UserError(f"{path} is not CSV, TSV or JSON Lines. Save it as one of those.")
    text = read_text(path, encoding)
    is_json = path.suffix.lower() in JSON_LINES
    table = _json_lines(path, text) if is_json else _separated(path, text, separator)
    if not table.rows:
        raise UserError(f"{path} has no rows.")
    if any(str(cell).strip(" :").casefold() in TOTALS for cell in table.rows[-1].values()):
        message = "%s, line %d looks like a row of totals, and is read like any other."
        log.warning(message, path, table.lines[-1])
    return table


def _json_lines(path: Path, text: str) -> UserTable:
    rows, lines = [], []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            where = f"{path}, line {number}: JSON Lines has one object on each line"
            try:
                # pandas and Python write NaN for a missing value.
                row = json.loads(line, parse_constant=lambda _: None)
            except (ValueError, RecursionError) as error:
                raise UserError(f"{where} ({error}).") from error
            if not isinstance(row, dict):
                raise UserError(f"{where}, and this is a {type(row).__name__}.")
            rows.append(row)
            lines.append(number)
    return UserTable(path, [*dict.fromkeys(key for row in rows for key in row)], rows, lines, None)


def _separated(path: Path, text: str, separator: str | None) -> UserTable:
    csv.field_size_limit(LARGEST_FILE)
    if separator is None:
        header = [text.lstrip(" \r\n").partition("\n")[0].partition("\r")[0]]
        order = SEPARATORS[::-1] if path.suffix.lower() == ".tsv" else SEPARATORS
        separator = max(order, key=lambda one: len(next(csv.reader(header, delimiter=one))))
    separator = "\t" if separator in ("tab", r"\t") else str(separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise UserError(f"dataset.separator must be one character or tab, not {separator!r}.")
    records = _records(path, text, separator)
    _, names = next((record for record in records if "".join(record[1]).strip()), (0, []))
    keys = [
        f"{name} ({index + 1})" if name in names[:index] else name
        for index, name in enumerate(names)
    ]
    table = UserTable(path, names, [], [], separator)
    for line, cells in records:
        # In a table of one column, "" is how an empty document is written.
        if not "".join(cells).strip() and not (len(names) == 1 and cells == [""]):
            continue
        if "".join(cells[len(names) :]).strip():
            raise UserError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(names)}. Put "
                f"quotes around text that contains {separator!r}, remove any lines above the "
                "header, or set dataset.separator."
            )
        table.rows.append(dict(zip(keys, cells, strict=False)))
        table.lines.append(line)
    return table


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {start}: a quotation mark does not pair up ({error}). A cell that "
            'starts with " must end with one, and write those inside it as "".'
        ) from error
