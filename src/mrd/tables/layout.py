"""Which row is the header, and which rows around the data are blanks, notes or totals."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from statistics import median_high

import numpy as np
import pandas as pd

from mrd._core.errors import OptionError, UserError
from mrd.tables import numbers
from mrd.tables.spelling import GAPS, as_text, key, text_of
from mrd.tables.table import Table

log = logging.getLogger(__name__)

_RULE, _COMMENT = re.compile(r"[-+=|: ]*----[-+=|: ]*"), re.compile(r"# |#\w+$")
DEPTH = 200  # The header is looked for in this many rows.
JUDGED = 40  # This many rows and columns show where the numbers are.
NUMBER = re.compile(r"(?!\W\d+ r)(\W|[A-Z]{1,3}[ $]){0,4}\d")  # but not a count such as (2 rows)

Row = Sequence[str]
Ragged = dict[int, Row]  # The rows that had to be cut or padded, by their lines.


def rows_of(cells: pd.DataFrame) -> list[Row]:
    return [[text_of(cell).strip() for cell in row] for row in cells.to_numpy(object, na_value="")]


def numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Those in which at least half of the values start as a number or a date does."""
    columns = zip_longest(*(row[:JUDGED] for row in rows[-JUDGED:]), fillvalue="")
    signs = (_are_numbers(cells, range(len(cells))) for cells in columns)
    return [place for place, flags in enumerate(signs) if flags and 2 * sum(flags) >= len(flags)]


def _are_numbers(cells: Row, places: Sequence[int]) -> list[bool]:
    """For each value at these places, whether it starts as a number."""
    values = (cells[k].strip() for k in places if k < len(cells))
    return [bool(NUMBER.match(value)) for value in values if value.lower() not in GAPS]


def _recurs(row: Row, others: Sequence[Row]) -> bool:
    """Whether a value comes again in its column. A header that comes again whole does not count."""
    others = [other for other in others if other != row or len(row) == 1]
    return any(a == b != "" for other in others for a, b in zip(row[:JUDGED], other, strict=False))


def looks_like_data(first: Row, below: Sequence[Row]) -> bool:
    """Whether a row has numbers above numbers, or else is a sentence or has values that recur."""
    if flags := _are_numbers(first, numeric_columns(below)):
        return 2 * sum(flags) >= len(flags)
    return _recurs(first, below) or any(len(cell.split()) > 3 for cell in first)


def header(rows: Sequence[Row], named: frozenset[str]) -> tuple[int, int]:
    """The row with the named columns and how many it has, or else the one that heads the data."""
    sizes = [len(row) - row.count("") for row in rows]
    if not (filled := [k for k, size in enumerate(sizes) if size]):
        return 0, 0
    later = filled[len(filled) // 2 :]
    usual, width = median_high(sizes[k] for k in later), median_high(len(rows[k]) for k in later)
    # R and pandas give their row labels no name, and "Exported:" starts a title.
    wide = [k for k in filled if sizes[k] >= max(usual - 1, min(2, usual))]
    wide = [k for k in wide if abs(len(rows[k]) - width) < 2 and rows[k][0][-1:] != ":"] or filled
    matches = {k: len(named & {*map(key, rows[k])}) for k in filled if named}
    # A single match below a full row may be a cell that says `text`, and not the header.
    holders = [k for k in matches if matches[k] > (k > 0 and sizes[k - 1] >= max(2, sizes[k]))]
    if holders:
        best = max(holders, key=lambda k: (matches[k], k in wide))
        return best, matches[best]
    # A preamble ends at a blank row, or at one of another width, above the first row of numbers.
    numeric = numeric_columns([rows[k] for k in wide[len(wide) // 2 :]])
    first = next((k for k in wide if {*_are_numbers(rows[k], numeric)} == {True}), 0)
    heads = [k for k in wide if k < first and not any(_are_numbers(rows[k], numeric))]
    heads = [k for k in heads if not _recurs(rows[k], rows[first:])] or wide[:1]
    ends = [k for k in range(heads[-1]) if not sizes[k] or len(rows[k]) != len(rows[heads[-1]])]
    return max((k for k in heads if k > max(ends, default=-1)), key=sizes.__getitem__), 0


def are_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has short words above all the numbers, and nothing above the other columns."""
    numeric = numeric_columns(below)
    words = {k: cell for k, cell in enumerate(row[:JUDGED]) if cell.lower() not in GAPS}
    # A unit may end in a digit, as m2 does, but a word before a number is a slip in the data.
    is_unit = re.compile(r"(?!\W*\d|.* \d).{1,16}").fullmatch
    fit = (is_unit(cell) and (k in numeric or cell[0] in "[(") for k, cell in words.items())
    return bool(numeric and (words or {*row} == {"-"})) and all(fit) and not _recurs(row, below)


def footers(rows: Mapping[int, Row], width: int, starts_with_documents: bool) -> Iterator[int]:
    """The lines of the last rows that are notes: a lone cell, or one set apart, and no number."""
    tail, lines = [*rows.values()], [*rows]
    regular = [row for row in tail if len(row) == width and any(row[1:])]
    numeric, has_blanks = numeric_columns(regular), 3 * sum(map(any, tail)) < 2 * len(tail)
    for k, row in reversed([(k, row) for k, row in enumerate(tail) if k and any(row)]):
        is_apart = not has_blanks and not all(map(any, tail[max(1, k - 4) : k]))
        is_odd = (width > 1 and not any(row[1:])) or (is_apart and len(row) != width)
        if 0 in numeric:
            is_note = _are_numbers(row, [0]) == [False]
        else:  # A row of data with empty cells looks like a note, so more evidence is needed.
            is_short = len(row) < width and not re.fullmatch(r"[\w.@-]+", row[0])
            is_note = is_apart or (is_short and bool(numeric))
            is_note &= not (starts_with_documents or _recurs(row, regular))
            is_note &= len(row) != width or not any(_are_numbers(row, numeric))
        if not (is_odd and is_note):
            return
        yield lines[k]


def total(cells: pd.DataFrame) -> tuple[int, float] | None:
    """The place of a total among the last rows or in the first, and its share of the sums."""
    count, start = len(cells), cells.iloc[:, :JUDGED]
    top, end = rows_of(start.head(JUDGED)), rows_of(start.tail(JUDGED))
    # Each view ends in the row that is tried.
    views = [(count - 1 - k, slice(count - k), end[: len(end) - k]) for k in range(3)]
    for place, part, rows in [*views, (0, slice(None, None, -1), top[::-1])] if count > 2 else ():
        if share := _share_of_sums(cells, part, rows, is_last=place == count - 1):
            return place, share
    return None


def _share_of_sums(cells: pd.DataFrame, part: slice, rows: list[Row], is_last: bool) -> float:
    """The last row's numbers over the sums above: 1 for a total, 0.5 below subtotals, or else 0."""
    *above, row = rows
    numeric = [k for k in numeric_columns(above) if _are_numbers(row, [k]) == [True]]
    words = ["" if k in numeric else cell or "?" for k, cell in enumerate(row)]
    # In 1, 2, 3 the last row is a sum by chance, so a total also needs a label or many rows above.
    signs = any(words) + (len(rows) >= 8)
    if len(rows) < 3 or signs < 2 - is_last or _recurs(words, above):
        return 0
    shares = set()
    for amounts in (numbers.amounts(cells.iloc[:, k].iloc[part]) for k in numeric):
        values = amounts.comma if amounts.mark == "," else amounts.point
        own, others = values[-1], values[:-1][~np.isnan(values[:-1])]
        fits = {share for share in (1, 0.5) if abs(own - share * others.sum()) < 5e-4 * abs(own)}
        if not (fits or own == 0 or np.isclose(own * len(others), others.sum(), rtol=0.01)):
            return 0  # It is neither the column's sum nor its mean.
        shares |= {share for share in fits if np.count_nonzero(others) > 2 / share - 1}
    return shares.pop() if len(shares) == 1 else 0


def under_header(table: Table, head: list[Row], above: list[int], ragged: Ragged) -> Table:
    """`head` has the first rows from the header on, and `above` the lines of any titles."""
    names, may_lack_header = _names(table, head)
    left_out = {"is above the table": above, **_notes(table, names, ragged)}
    cells, width = table.frame, table.frame.shape[1]
    if table.options.header and width > 1 and not may_lack_header:
        left_out["repeats the header"] = [*_equal_rows(cells, names)]
        if head[1:] and are_units(head[1], [row for row in head[2:] if any(row)]):
            left_out["gives units"] = [cells.index[0]]
    if gone := {*_blank_rows(table), *chain(*left_out.values())}:
        cells = cells[~cells.index.isin(gone)]
    ragged = {line: row for line, row in ragged.items() if line not in gone}
    short = _checked_widths(replace(table, frame=cells), names, ragged)
    if (place := total(cells)) is not None:
        if place != (len(cells) - 1, 1):
            where = f"{table.source}, {table.unit} {cells.index[place[0]]}"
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
    may_lack_header = is_doubtful and looks_like_data(names, below)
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
        "is a footer": [*footers(last, cells.shape[1], is_text)],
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
