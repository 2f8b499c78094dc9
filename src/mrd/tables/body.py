"""The rows of data under a header, without the blank rows, notes and totals among them."""

import logging
import re
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from mrd._core.errors import OptionError, UserError
from mrd.tables import layout
from mrd.tables.layout import JUDGED, Row, rows_of
from mrd.tables.spelling import as_text, key
from mrd.tables.table import Table

log = logging.getLogger(__name__)

_RULE, _COMMENT = re.compile(r"[-+=|: ]*----[-+=|: ]*"), re.compile(r"# |#\w+$")
Ragged = dict[int, Row]  # The rows that had to be cut or padded, by their lines.


def under_header(table: Table, head: list[Row], above: list[int], ragged: Ragged) -> Table:
    """`head` has the first rows from the header on, and `above` the lines of any titles."""
    names, may_lack_header = _names(table, head)
    left_out = {"is above the table": above, **_notes(table, names, ragged)}
    cells, width = table.frame, table.frame.shape[1]
    if table.options.header and width > 1 and not may_lack_header:
        left_out["repeats the header"] = [*_equal_rows(cells, names)]
        if head[1:] and layout.are_units(head[1], [row for row in head[2:] if any(row)]):
            left_out["gives units"] = [cells.index[0]]
    if gone := {*_blank_rows(table), *chain(*left_out.values())}:
        cells = cells[~cells.index.isin(gone)]
    ragged = {line: row for line, row in ragged.items() if line not in gone}
    short = _checked_widths(replace(table, frame=cells), names, ragged)
    if (total := layout.total(cells)) is not None:
        if total != (len(cells) - 1, 1):
            where = f"{table.source}, {table.unit} {cells.index[total[0]]}"
            raise UserError(f"{where} is a total among other sums or rows. Remove all the totals.")
        cells, left_out["is a total"] = cells.iloc[:-1], [cells.index[-1]]

    for what, lines in left_out.items():
        _warn(table, lines, f"{what}, and is left out")
    _warn(table, short, "has fewer cells than the header, and the others count as empty")
    # A separator at the end of each line makes no column.
    kept = [k for k, name in enumerate(names) if name or any(as_text(cells.iloc[:, k]).dropna())]
    cells = cells.iloc[:, kept] if len(kept) < width else cells
    cells.columns = [names[k] for k in kept]
    return replace(table, frame=cells, may_lack_header=may_lack_header)


def _names(table: Table, head: list[Row]) -> tuple[list[str], bool]:
    """The columns' names, and whether the row that gave them looks like the others."""
    names, below, width = [*head[0]], [row for row in head[1:] if any(row)], table.frame.shape[1]
    if not table.options.header:
        return [str(place + 1) for place in range(width)], False
    is_doubtful = not table.options.named & {*map(key, names)}
    may_lack_header = is_doubtful and layout.looks_like_data(names, below)
    row_labels = {row[0] for row in below if any(row[width - 1 :]) and "." not in row[0]}
    if len(names) + 1 == width and len(row_labels) > 0.8 * len(below):
        names.insert(0, "")  # R leaves out the name of its row labels.
    return names, may_lack_header


def _notes(table: Table, names: Row, ragged: Ragged) -> dict[str, list[int]]:
    """The lines of the rows whose form shows that they are no data, by what they are."""
    cells, is_text = table.frame, key(names[0]) == key(table.options.text)
    first, last = (
        {line: ragged.get(line, row) for line, row in zip(some.index, rows_of(some), strict=True)}
        for some in (cells.head(int(table.options.header)), cells.tail(JUDGED))
    )
    texts = {line: "".join(row) for line, row in (first | ragged).items()}
    return {
        "is a footer": [*layout.footers(last, cells.shape[1], is_text)],
        "is a rule": [line for line, text in texts.items() if _RULE.fullmatch(text)],
        "is a comment": [line for line in ragged if _COMMENT.match(texts[line])],
    }


def _equal_rows(cells: pd.DataFrame, row: Row) -> pd.Index:
    """The lines of the rows that read as this one. Each column narrows the search."""
    lines = cells.index
    for place, wanted in enumerate(row):
        if len(lines):
            text = as_text(cells.iloc[:, place].reindex(lines)).str.strip()
            lines = lines[(text == wanted).to_numpy(bool, na_value=not wanted)]
    return lines


def _blank_rows(table: Table) -> pd.Index:
    """The empty rows that only give space. Many at random are rows whose values are all missing."""
    cells, width = table.frame, table.frame.shape[1]
    # In a table of one column, "" is an empty cell, and only NA a blank line.
    blank = _equal_rows(cells, [""] * width) if width > 1 else cells.index[cells.isna().all(axis=1)]
    if len(blank) < len(cells) / 10 or table.options.text or table.options.set:
        return blank
    inner = blank[blank < cells.index.difference(blank).max()]
    steps = {*np.diff(inner)}
    return blank.difference(inner) if 1 in steps and len(steps) > 2 else blank


def _checked_widths(table: Table, names: Row, ragged: Ragged) -> list[int]:
    """The lines of the short rows. Between spaces none may be, as any cell may be the lost one."""
    beyond, width = table.frame.iloc[:, len(names) :], table.frame.shape[1]
    long = [*beyond.index.difference(_equal_rows(beyond, [""] * beyond.shape[1]))]
    long += [line for line, row in ragged.items() if "".join(row[width:]).strip()]
    short = [line for line, row in ragged.items() if any(names[len(row) :])]
    if wrong := long + (short if table.separator == " " else []):
        count = len(ragged.get(min(wrong), range(width)))
        cause = f"{table.source}, line {min(wrong)}: {count} cells under a header of {len(names)}."
        raise OptionError(cause, "Put quotes around text with separators, or set {separator}.")
    return short


def _warn(table: Table, lines: list[int], what: str) -> None:
    if lines:
        more = f" So do {len(lines) - 1:,} more." if lines[1:] else ""
        log.warning("%s, %s %d %s.%s", table.source, table.unit, min(lines), what, more)
