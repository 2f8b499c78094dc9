"""Which of a table's first rows is its header. Titles and notes may stand above it."""

import unicodedata
from collections.abc import Collection, Sequence
from itertools import takewhile
from statistics import median_high
from typing import NamedTuple

import numpy as np

from mrd.readers import cells
from mrd.readers.grids import Row

DEPTH = 60  # The header is looked for among this many rows.


class Header(NamedTuple):
    place: int
    matches: int  # how many of the user's names it holds


def key(name: object) -> str:
    """A column's name as it is compared: without case, outer spaces or Unicode variants."""
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def is_filled(cell: object) -> bool:
    return cell is not None and bool(str(cell).strip())


def filled(row: Row) -> list[int]:
    return [place for place, cell in enumerate(row) if is_filled(cell)]


def find(rows: Sequence[Row], named: Collection[object]) -> Header:
    """The row with the columns that the user named, or else the first that spans the table."""
    rows, wanted = rows[:DEPTH], {*map(key, named)}
    places = {index: found for index, row in enumerate(rows) if (found := filled(row))}
    if not places:
        return Header(0, 0)
    width = median_high(found[-1] + 1 for found in places.values())
    usual = median_high(map(len, places.values()))

    def spans(index: int) -> bool:
        # pandas and R give the column of row numbers no name.
        return places[index][-1] + 1 >= width and len(places[index]) >= usual - 1

    def widest_above(index: int) -> int:
        """The most cells in a row above this one, up to a blank row. Comments do not count."""
        above = takewhile(places.__contains__, range(index - 1, -1, -1))
        return max((len(places[k]) for k in above if str(rows[k][0])[:1] != "#"), default=0)

    matches = {index: len(wanted & {*map(key, rows[index])}) for index in places}
    # One name alone may be a value in a table that lacks that column.
    holders = [
        index
        for index, count in matches.items()
        if count > 1 or (count and widest_above(index) < max(2, len(places[index])))
    ]
    if holders:
        best = max(holders, key=lambda index: (matches[index], spans(index)))
        return Header(best, matches[best])
    first = min(places)
    best = next(filter(spans, places), first)
    is_plausible = 2 * widest_above(best) <= len(places[best]) + 1 and not _has_numbers(rows[best])
    return Header(best if is_plausible else first, 0)


def _has_numbers(row: Row) -> bool:
    texts = [str(cell).strip() for cell in row]
    return any(np.isfinite(cells.numbers(texts, mark, mark)).any() for mark in ".,")
