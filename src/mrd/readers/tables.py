"""A user's table, in any format: the one reader behind every command."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from statistics import fmean

import pandas as pd

from mrd._core.errors import UserError
from mrd.columns.spelling import key
from mrd.columns.table import Table
from mrd.readers import grids, layout, user_files

log = logging.getLogger(__name__)

JSON = (".jsonl", ".ndjson", ".json")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
PROSE = (".txt", ".text", ".md")
OTHER_FORMATS = (".npy", ".npz", ".pkl", ".pickle", ".feather", ".tar", ".tgz", ".pdf", ".docx")
SEPARATORS = "\t;|, "  # Of those that fit equally well, the first is the least usual within a cell.


def read(
    path: Path,
    encoding: str,
    separator: str | None,
    named: Iterable[object] = (),
    sheet: str | None = None,
    header: bool = True,
) -> Table:
    """Reads a table. The header is found by `named`, the columns that the caller will ask for."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. For a folder of text files, use dataset=folder.")
    kind, wanted = user_files.suffix(path), [name for name in named if name is not None]
    if kind in OTHER_FORMATS:
        raise UserError(f"{path} is not CSV, TSV, JSON, Excel or Parquet. Save it as one of those.")
    if kind in PARQUET:
        table = grids.parquet(path)
    elif kind in JSON:
        table = grids.objects(path, user_files.read_text(path, encoding))
    elif kind in WORKBOOKS:
        table = _with_names(Table(path, _sheet(path, sheet, wanted), "row"), wanted, header)
    else:
        text = user_files.read_text(path, encoding)
        if stated := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=[\r\n])', text):  # as Excel reads it
            separator, text = separator or stated[1], text[stated.end() :]
        separator = "\t" if separator in ("tab", r"\t") else separator or _separator(text, wanted)
        if len(str(separator)) != 1 or str(separator) in '"\r\n':
            raise UserError(f"dataset.separator must be one character or tab, not {separator!r}.")
        cells = grids.delimited(path, text, str(separator))
        table = _with_names(Table(path, cells, "line", separator), wanted, header)
    if table.frame.empty:
        raise UserError(f"{path} has no rows.")
    return table


def has_lines(path: Path, encoding: str, separator: str | None, named: Iterable[object]) -> bool:
    """Whether the file has a document on each line, and is no table."""
    if separator is not None or user_files.suffix(path) not in PROSE:
        return separator == "none"
    text, wanted = user_files.read_text(path, encoding)[: grids.PREVIEW], [*filter(None, named)]
    rows = _preview(text, found := _separator(text, wanted))
    if (start := layout.header(rows, wanted))[1]:
        return False
    rows = [row for row in rows[start[0] :] if row]
    if len(rows) < 2 or len(rows[0]) == 1:
        return not all(re.fullmatch(r"[-+\d.,eE ]*", row[0]) for row in rows[1:]) or len(rows) < 2
    is_prose = 2 * text.count(f"{found} ") > text.count(found) and not layout.numeric_columns(rows)
    return is_prose or fmean(len(row) == len(rows[0]) for row in rows) < 0.9


def _preview(text: str, separator: str) -> list[layout.Row]:
    return [*islice(grids.split(text[: grids.PREVIEW], separator), layout.DEPTH)]


def _separator(text: str, named: Collection[object]) -> str:
    """The one that shows the named columns, or else gives the rows the header's width."""

    def fit(separator: str) -> tuple[float, ...]:
        rows = _preview(text, separator)
        start, matches = layout.header(rows, named)
        names, *below = [row for row in rows[start:] if row] or [[]]
        regular = fmean([len(row) == len(names) for row in below] or [1])
        numeric = layout.numeric_columns(below)
        # Spaces also stand within text, and between a date and its time.
        if separator == " " and (len(numeric) < len(names) or regular < 1 or ":" in text[:999]):
            return (-1,)
        # Under the header of a single column, a cell that holds this character is no header.
        title = " ".join(cell for row in rows[:start] for cell in row).split()
        is_a_header = not layout.looks_like_data(names, below) and (numeric or len(title) > 1)
        is_a_cell = title and not matches and not is_a_header
        if len(names) < 2 or is_a_cell:
            return matches, 0, max(map(len, rows), default=0) < 2
        return matches, 1, regular

    return max(SEPARATORS, key=fit)


def _sheet(path: Path, sheet: str | None, named: Collection[object]) -> pd.DataFrame:
    sheets = grids.sheets(path)
    if sheet is not None:
        if found := [name for name in sheets if key(name) == key(sheet)]:
            return sheets[found[0]]
        raise UserError(f"{path} has no sheet {sheet!r}. It has {', '.join(map(repr, sheets))}.")
    tops = {name: layout.rows_of(cells.head(layout.DEPTH)) for name, cells in sheets.items()}
    matches = {name: layout.header(rows, named)[1] for name, rows in tops.items() if rows}
    best = [name for name, count in matches.items() if count == max(matches.values())]
    best.sort(key=lambda name: sheets[name].shape[1] == 1)  # One column is mostly a title page.
    if len(best) > 1:
        message = "%s: reading the sheet %r, and not %s. dataset.sheet names another."
        log.warning(message, path, best[0], ", ".join(map(repr, best[1:])))
    return sheets[best[0]] if best else pd.DataFrame()


def _with_names(table: Table, named: Collection[object], header: bool) -> Table:
    """The rows of data under their header. Without one, the columns are numbered from 1."""
    cells = table.frame
    if cells.empty:
        return table
    gaps = cells.apply(lambda column: column.str.strip().fillna("") == "").astype(bool)
    rows = layout.rows_of(cells.head(layout.DEPTH))
    start, matches = layout.header(rows, named if header else ())
    width = int(cells.iloc[start].notna().sum())
    names = rows[start][:width] if header else [str(place + 1) for place in range(width)]
    may_lack_header = (
        header and not matches and layout.looks_like_data(rows[start], rows[start + 1 :])
    )
    # In a table of one column, "" is how an empty document is written.
    is_kept = ~gaps.all(axis=1) | (cells.notna().all(axis=1) & (cells.shape[1] == 1))
    left_out = dict.fromkeys(cells.index[:start][is_kept.iloc[:start]], "is above the table")
    is_kept.iloc[: start + header] = False
    if header and width > 1 and not may_lack_header:
        alike = cells[
            is_kept & (cells.iloc[:, width - 1] == cells.iat[start, width - 1]).fillna(False)
        ]
        repeats = alike.index[(alike.fillna("") == cells.iloc[start].fillna("")).all(axis=1)]
        left_out |= dict.fromkeys(repeats, "repeats the header")
        is_kept[repeats] = False
    left_out |= dict(layout.margins(cells[is_kept].iloc[:, :width], gaps[is_kept].iloc[:, :width]))
    is_kept[[*left_out]] = False
    if (is_long := is_kept & ~gaps.iloc[:, width:].all(axis=1)).any():
        line = is_long.idxmax()
        raise UserError(
            f"{table.source}, line {line}: {cells.loc[line].count()} cells under a header of "
            f"{width}. Put quotes around text that contains {table.separator!r}, or set "
            "dataset.separator."
        )
    body = cells[is_kept].iloc[:, :width]
    lines = defaultdict(list)
    for line, what in left_out.items():
        lines[f"{what}, and is left out"].append(line)
    is_short = body.iloc[:, max((k for k, name in enumerate(names) if name), default=0)].isna()
    lines["has fewer cells than the header, and the others count as empty"] = [
        *body.index[is_short]
    ]
    for what, found in lines.items():
        if found:
            more = f" So do {len(found) - 1:,} more." if found[1:] else ""
            log.warning("%s, %s %d %s.%s", table.source, table.unit, min(found), what, more)
    return table._replace(frame=body.set_axis(names, axis=1), may_lack_header=may_lack_header)
