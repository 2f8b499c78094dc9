"""Which of a sheet's rows is the header, and which are titles, units, totals or notes."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile, zip_longest
from statistics import median_high

import numpy as np
import pandas as pd

from mrd.columns.spelling import MISSING, key

DEPTH = 60  # The header is looked for, and the columns are judged, in this many rows.
_NUMBER = re.compile(r"(\W|[A-Z]{1,3}[ $])*\d")
_TOTAL = r"(grand |sub-?)?totals?|sum|summe|gesamt|totale|合計|合计"
_NOTE = re.compile(
    r"[#*©]|```|\(?\d+ (rows?|records?)|(generated|exported|printed)\b|[^:\d]{2,20}:"
)

Row = Sequence[str]


def rows_of(frame: pd.DataFrame) -> list[Row]:
    return [[*map(str.strip, row)] for row in frame.to_numpy(object, na_value="").tolist()]


def _filled(row: Row) -> list[int]:
    return [place for place, cell in enumerate(row) if cell.strip()]


def header(rows: Sequence[Row], named: Collection[object]) -> tuple[int, int]:
    """The row with the named columns, and how many it has; or the first that spans the table."""
    places = {index: found for index, row in enumerate(rows) if (found := _filled(row))}
    if not places:
        return 0, 0
    width = median_high(found[-1] + 1 for found in places.values())
    usual = median_high(map(len, places.values()))

    def spans(index: int) -> bool:
        # pandas and R give the column of row numbers no name.
        is_wide = places[index][-1] + 1 >= width and len(places[index]) >= usual - 1
        return is_wide and not rows[index][0].endswith(":")  # as in "Exported:, Monday"

    def widest_above(index: int) -> int:
        """The most cells in a row above this one, up to a blank row. Comments do not count."""
        above = takewhile(places.__contains__, range(index - 1, -1, -1))
        return max((len(places[k]) for k in above if rows[k][0][:1] != "#"), default=0)

    matches = {index: len({*map(key, named)} & {*map(key, rows[index])}) for index in places}
    # One name alone may be a value in a table that lacks that column.
    holders = [
        index
        for index, count in matches.items()
        if count > 1 or (count and widest_above(index) < max(2, len(places[index])))
    ]
    if holders:
        best = max(holders, key=lambda index: (matches[index], spans(index)))
        return best, matches[best]
    best = next(filter(spans, places), min(places))
    most_in_a_title = 1 if any(map(_NUMBER.match, rows[best])) else (len(places[best]) + 1) / 2
    return best if widest_above(best) <= most_in_a_title else min(places), 0


def numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Those in which at least half of the values start as a number or a date does."""
    columns = (
        [cell for cell in cells if key(cell) not in MISSING]
        for cells in zip_longest(*rows, fillvalue="")
    )
    starts = ([bool(_NUMBER.match(cell)) for cell in cells] for cells in columns)
    return [place for place, found in enumerate(starts) if found and 2 * sum(found) >= len(found)]


def _recurs(row: Row, others: Sequence[Row]) -> bool:
    pairs = (pair for other in others for pair in zip(row, other, strict=False))
    return any(cell == other != "" for cell, other in pairs)


def looks_like_data(first: Row, below: Sequence[Row]) -> bool:
    """Whether a row has numbers above numbers, or else is a sentence or has values that recur."""
    numeric = numeric_columns(below)
    if heads := [cell for k, cell in enumerate(first) if k in numeric and key(cell) not in MISSING]:
        return all(map(_NUMBER.match, heads))
    others = [row for row in below if row != first or len(first) == 1]
    return _recurs(first, others) or any(len(cell.split()) > 3 for cell in first)


def margins(body: pd.DataFrame, gaps: pd.DataFrame) -> Iterator[tuple[int, str]]:
    """The line of each row that is no data, and what it is. `gaps` marks the empty cells."""
    if len(body) < 2:
        return
    first, *others = rows_of(body.head(DEPTH))
    numeric = numeric_columns(others)
    # A unit may end in a digit, as m2 does, but a word before a number is a slip in the data.
    units = [first[place] for place in numeric if key(first[place]) not in MISSING]
    are_units = units and not any(_NUMBER.match(cell) or re.search(r" \d", cell) for cell in units)
    are_units = are_units or (len(first) > 1 and {*map(key, first)} <= MISSING)  # such as dashes
    if are_units and max(map(len, first)) <= 16 and not _recurs(first, others):
        yield body.index[0], "gives units"
    for end in range(len(body) - 1, max(0, len(body) - DEPTH), -1):
        if not (what := _last_row(body.iloc[: end + 1], numeric)):
            break
        yield body.index[end], what
    # A subtotal leaves cells empty, unlike a row that is about something called Total.
    sparse = body[gaps.loc[:, gaps.mean() < 0.5].any(axis=1)]
    for _, cells in sparse.items() if numeric else ():
        says_total = cells.str.fullmatch(rf"\s*(\S+ )?({_TOTAL}):?\s*", case=False, na=False)
        yield from ((line, "is a total") for line in sparse.index[says_total])


def _last_row(body: pd.DataFrame, numeric: Sequence[int]) -> str:
    """What the last row is, or "" for data."""
    *above, row = rows_of(body.tail(10 * DEPTH))
    cells, words = [*filter(None, row)], ["" if _NUMBER.match(cell) else cell for cell in row]
    if not cells or _recurs(words, above):
        return ""
    has_gaps, has_numbers = len(cells) < len(row), any(_NUMBER.match(row[k]) for k in numeric)
    total = (
        rf"(.* )?({_TOTAL}|mean|average)\b.{{0,12}}" if has_gaps else rf"({_TOTAL}|mean|average):?"
    )
    says_total = any(re.fullmatch(total, key(cell)) for cell in cells)
    if has_numbers and (says_total or _adds_up(row, body.iloc[:-1], numeric)):
        return "is a total"
    # A last document without its label looks much like a note, so one sign is not enough.
    blank_lines = body.index[-1] - body.index[-2] - 1 - "".join(above[-1]).count("\n")
    is_apart = blank_lines > 0 or body.iloc[-1].isna().any()
    if _NOTE.match(key(cells[0])) and (has_gaps or not has_numbers or blank_lines or 0 in numeric):
        is_footer = bool(numeric) or is_apart or len(cells) < len(row) - 1
    else:
        is_lone = len(cells) == 1 and has_gaps and bool(numeric) and not has_numbers
        is_footer = is_lone and (is_apart or len(row) > 2 or 0 in numeric)
    return "is a footer" if is_footer else ""


def _adds_up(row: Row, above: pd.DataFrame, numeric: Sequence[int]) -> bool:
    """Whether each number in the row is the sum of those above it, as in a total with no label."""

    def values(cells: pd.Series) -> pd.Series:
        return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)

    filled = [place for place in numeric if _NUMBER.match(row[place])]
    own = values(pd.Series([row[place] for place in filled], dtype="string"))
    sums = (values(above.iloc[:, place]).sum() for place in filled)
    return (
        len(above) >= 5
        and own.any()
        and all(np.isclose(*pair, rtol=1e-3) for pair in zip(own, sums, strict=True))
    )
