"""A user's table, in any format: the one reader behind every command."""

import io
import re
from dataclasses import replace
from itertools import compress
from pathlib import Path

import pandas as pd

from mrd._core.errors import OptionError, UserError
from mrd.tables import delimited, formats, layout, user_files
from mrd.tables.layout import DEPTH, Row, rows_of, under_header
from mrd.tables.spelling import key
from mrd.tables.table import Table, TableOptions

JSON = (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
PROSE = (".txt", ".text", ".md")
OTHER_FORMATS = {".npy", ".npz", ".pkl", ".pickle", ".feather", ".tar", ".tgz", ".pdf", ".docx"}
OTHER_FORMATS |= {".dta", ".sav", ".sas7bdat", ".rds", ".rdata", ".mat", ".h5"}
USUAL_COLUMN = "text"  # of documents
# Excel's line that states the separator, and then any comments.
_OPENING = re.compile(r'(?i)(?:"?sep=(.)"?[,;\t ]*\r?\n)?(?: *(#(?:[-=# \t].*)?)?\r?\n)*')


def read(path: Path, options: TableOptions) -> Table:
    if path.is_dir():
        raise UserError(f"{path} is a folder. For a folder of text files, use dataset=folder.")
    if (kind := user_files.suffix(path)) in OTHER_FORMATS:
        raise UserError(f"{path} is not CSV, TSV, JSON, Excel or Parquet. Save it as one of those.")
    if kind in PARQUET:
        table = Table(path, formats.parquet(path), options, "row")
    elif kind in WORKBOOKS:
        table = _of_cells(Table(path, _sheet(path, options), options, "row"))
    elif kind in JSON:
        frame, unit = formats.json_table(path, user_files.read_text(path, options.encoding))
        table = Table(path, frame, options, unit)
        table = _of_cells(table) if isinstance(frame.columns, pd.RangeIndex) else table
    else:
        table = _of_text(path, user_files.read_text(path, options.encoding), options)
    if table.frame.empty:
        raise UserError(f"{path} has no rows.")
    return table


def _of_text(path: Path, whole: str, options: TableOptions) -> Table:
    whole = whole if "\n" in whole else whole.replace("\r", "\n")
    whole = whole.replace("\n\ufeff", "\n")  # Files that were joined keep their byte-order marks.
    opening = _OPENING.match(whole)
    assert opening is not None
    text, stated = whole[opening.end() :], options.separator or opening[1]
    separator = stated or delimited.separator_of(path, text, options.named, options.quotes)
    separator = "\t" if separator in ("tab", r"\t") else str(separator)
    if not re.fullmatch(r"none|[\t -!#-~]", separator):
        raise OptionError(f"{separator!r} is no separator.", "Set {separator} to a sign, or tab.")
    dialect = delimited.Dialect(separator, options.quotes)
    rows, ends = ([], [0]) if separator == "none" else dialect.head(text)
    may_be_prose = not stated and user_files.suffix(path) in PROSE
    if separator == "none" or (may_be_prose and _are_documents(rows, separator, options)):
        lines = enumerate(io.StringIO(whole, newline=None), 1)
        filled = {number: line.rstrip("\n") for number, line in lines if line.strip()}
        column = pd.Series(filled, name=str(options.text or USUAL_COLUMN), dtype="string")
        return Table(path, column.to_frame(), options, separator="none")
    if not rows:
        raise UserError(f"{path} has no rows.")
    # NumPy writes its header as the last comment, and a name may start with # too.
    last = (opening[2] or "").lstrip("# " if separator == " " else "")
    comment = dialect.head(last)[0][0] if last.strip() and options.header else []
    is_all_words = not (layout.numeric_columns(rows) or f"{separator} " in last)
    has_no_header = (is_all_words and len(comment) > 1) or layout.looks_like_data(rows[0], rows[1:])
    if len(comment) == len(rows[0]) and has_no_header:
        rows, ends = [comment, *rows], [-1, *ends]
    start, _ = layout.header(rows, options.named if options.header else frozenset())
    first, skipped = opening[0].count("\n") + 1, ends[start + options.header]
    width = max(len(rows[start]), delimited.usual_width(rows[start + 1 :]))
    cells, ragged = delimited.cells(path, text, dialect, width, first, skipped)
    above = [first + ends[k] for k in range(start) if any(rows[k])]
    return under_header(Table(path, cells, options, "line", separator), rows[start:], above, ragged)


def _are_documents(rows: list[Row], separator: str, options: TableOptions) -> bool:
    """Whether a .txt file's lines are documents, as they lack named or regular columns."""
    start, matches = layout.header(rows, options.named)
    if matches or len(rows := [row for row in rows[start:] if any(row)]) < 2:
        return not matches
    if (width := delimited.usual_width(rows)) == 1:
        return not all(re.fullmatch(r"[-+\d.,eE ]*", row[0]) for row in rows[1:])
    is_prose = separator == "," and not layout.numeric_columns(rows) and " " in "".join(rows[0])
    irregular = sum(len(row) != width for row in rows[1:])
    return is_prose or irregular > len(rows) / 5 or (separator == " " and bool(options.text))


def _sheet(path: Path, options: TableOptions) -> pd.DataFrame:
    sheets = formats.sheets(path, options.sheet)
    if options.sheet is not None:
        chosen = [name for name in sheets if key(name) == key(options.sheet)]
    else:  # A sheet of one column is mostly a title page.
        tops = {name: rows_of(cells.head(DEPTH)) for name, cells in sheets.items() if cells.size}
        fits = [(layout.header(top, options.named)[1], len(top[0]) > 1) for top in tops.values()]
        chosen = [name for name, fit in zip(tops, fits, strict=True) if fit == max(fits)]
    if len(chosen) == 1 or not (chosen or options.sheet):
        return sheets[chosen[0]] if chosen else pd.DataFrame()
    trouble = "several tables" if chosen else f"no sheet {options.sheet!r}"
    listed = ", ".join(map(repr, chosen or sheets))
    raise OptionError(f"{path} has {trouble}. It has {listed}.", "Name one in {sheet}.")


def _of_cells(table: Table) -> Table:
    """Of a sheet, or of JSON's rows, whose header is among the cells."""
    cells, options = table.frame, table.options
    if not (rows := rows_of(cells.head(DEPTH))):
        return table
    start, _ = layout.header(rows, options.named if options.header else frozenset())
    body = replace(table, frame=cells.iloc[start + options.header :])
    return under_header(body, rows[start:], [*compress(cells.index[:start], map(any, rows))], {})
