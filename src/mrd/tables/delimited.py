"""Text with a separator between its cells."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise
from pathlib import Path
from statistics import fmean, mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mrd._core.errors import OptionError
from mrd.tables import formats, layout, user_files
from mrd.tables.layout import Row

SEPARATORS = "\t;|, "  # Of those that fit equally well, the first is the least usual within a cell.
PIECE = 16 * 10**6  # characters
_QUOTED = r'"(?:[^"]++|"")*+"'


class Dialect(NamedTuple):
    separator: str
    quotes: bool | None  # None is True, with a question where that may swallow rows.

    def reader(self, text: str) -> Any:
        """For the few lines that Arrow does not take: the first ones, and any of another width."""
        csv.field_size_limit(user_files.LARGEST_FILE)
        quoting: Any = csv.QUOTE_NONE if self.quotes is False else csv.QUOTE_MINIMAL
        return csv.reader(io.StringIO(text, newline=""), delimiter=self.separator, quoting=quoting)

    def unpadded(self, text: str) -> str:
        """Without the spaces that align columns. Between spaces, # starts a comment as in NumPy."""
        edge, start = re.escape(self.separator), text[: 10**5]
        quoted = "(?!)" if self.quotes is False else _QUOTED
        if self.separator == " ":
            return re.sub(rf"({quoted})|(?<![^ \n]) +| *+(?:#[^\r\n]*)?(?![^\r\n])", r"\1", text)
        if start.count(f"{self.separator} ") > 0.9 * start.count(self.separator):
            return re.sub(rf"((?<![^{edge} \n]){quoted})|(?<={edge}) +", r"\1", text)
        return text

    def head(self, text: str) -> tuple[list[Row], list[int]]:
        """The first rows, and the number of lines before each of them and after the last."""
        lines = io.StringIO(text[: text.find("\n", 10**6) + 1 or None])
        reader = self.reader(self.unpadded("".join(islice(lines, 5 * layout.DEPTH))))
        rows_and_ends = [
            ([*map(str.strip, row)], reader.line_num) for row in islice(reader, layout.DEPTH)
        ]
        return [row for row, _ in rows_and_ends], [0, *(end for _, end in rows_and_ends)]


def separator_of(path: Path, text: str, named: frozenset[str], quotes: bool | None) -> str:
    """The one that shows the named columns, or else gives most rows the header's width."""

    def fit(separator: str) -> tuple[float, ...]:
        rows, _ = Dialect(separator, quotes).head(text)
        start, matches = layout.header(rows, named)
        names, *below = [row for row in rows[start:] if row] or [[]]
        numeric = len(layout.numeric_columns(below))
        regular = fmean([{0: 1, 1: 0.95}.get(len(row) - len(names), 0) for row in below] or [1])
        # Spaces also stand within text, before a unit, and between a date and its time.
        needed = 1 + (user_files.suffix(path) == ".csv")
        if separator == " " and (numeric < needed or regular < 0.6 or ":" in "".join(rows[-1])):
            return (-1,)
        # A first line of one word names the only column, unless a header follows it.
        title = " ".join(cell for row in rows[:start] for cell in row).split()
        has_room = numeric or (len(title) > 1 and len(below) > start)
        is_a_header = has_room and not layout.looks_like_data(names, below)
        if len(names) < 2 or (title and not matches and not is_a_header):
            return matches, 0, max(map(len, rows), default=0) < 2
        return matches, 1, regular

    return max(SEPARATORS, key=fit)


def _spans_lines(
    path: Path, text: str, place: int, dialect: Dialect, width: int, first: int
) -> bool:
    """Whether a quoted cell from this place on has several lines. A doubtful quote is refused."""

    def refusal(place: int, trouble: str, remedy: str) -> OptionError:
        cause = f"{path}, line {first + text.count(chr(10), 0, place)}: a quotation mark {trouble}."
        return OptionError(cause, f"Set {{no_quotes}} if quotes enclose no cells, or {remedy}.")

    edge, like_rows = re.escape(dialect.separator) + r"\r\n", {}
    closed = re.compile(rf"{_QUOTED}(?= *[{edge}])")
    # This passes over everything but a quoted cell that is broken or has several lines.
    skip = re.compile(rf'(?:[^"]++|(?<=[^{edge}])"|(?:"[^"\n]*+")++(?= *[{edge}]))*+').match
    while (place := skip(text, place).end()) < len(text):  # type: ignore[union-attr]
        if not (cell := closed.match(text, place)):
            raise refusal(place, "does not pair up", 'write a " within quotes as ""')
        lines = text[text.rfind("\n", 0, place) + 1 : text.index("\n", cell.end())].splitlines()
        counts = {re.sub(r",( |$)", "", line).count(dialect.separator) for line in lines if line}
        like_rows[place], place = width > 1 and counts == {width - 1}, cell.end()
    # A stray mark pairs up with a later one, and the rows between would become one cell.
    if like_rows and all(like_rows.values()) and dialect.quotes is None:
        raise refusal(min(like_rows), "opens a cell whose lines look like rows", "else {quotes}")
    return bool(like_rows)


def cells(
    path: Path, text: str, dialect: Dialect, width: int, first: int, skipped: int
) -> tuple[pd.DataFrame, dict[int, Row]]:
    """The rows by their lines, cut or padded to `width`; and those that had to be.

    The text starts at line `first`, and so many of its lines are `skipped`.
    """
    text, start = dialect.unpadded(text if text.endswith("\n") else text + "\n"), 0
    for _ in range(skipped):
        start = text.find("\n", start) + 1 or len(text)
    formats.require_few(path, width * text.count("\n"))
    has_quotes = dialect.quotes is not False and text.find('"', start) >= 0
    is_tall = has_quotes and _spans_lines(path, text, start, dialect, width, first)
    # Arrow's own threads do not number the rows that it sets aside, so ours each take a piece.
    cuts = {text.index("\n", k) + 1 for k in range(start + PIECE, len(text), PIECE) if not is_tall}
    bounds = pairwise([start, *sorted(cuts | {len(text)})])
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        pieces = [*pool.map(lambda ends: _split(text[slice(*ends)], dialect, width), bounds)]
    table = pa.concat_tables(piece for piece, _ in pieces)
    heights = np.ones(len(table), int)
    for column in table if is_tall else ():
        heights += pc.count_substring(column, "\n").fill_null(0).to_numpy()
    frame = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    frame.index = first + skipped + np.cumsum(heights) - heights
    ragged, offset = dict[int, Row](), 0
    for piece, others in pieces:
        ragged |= {frame.index[offset + place]: row for place, row in others.items()}
        offset += len(piece)
    return frame, ragged


def _split(text: str, dialect: Dialect, width: int) -> tuple[pa.Table, dict[int, Row]]:
    """All the rows as text, with null for an empty cell; and by place those of another width."""
    names, content, others = [*map(str, range(width))], text.encode() or b"\n", {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others[row.number - 1] = next(dialect.reader(row.text))
        return "skip"

    reading = pyarrow.csv.ReadOptions(use_threads=False, column_names=names)
    reading.block_size = len(content)
    parsing = pyarrow.csv.ParseOptions(ignore_empty_lines=False, invalid_row_handler=set_aside)
    parsing.delimiter, parsing.quote_char = dialect.separator, dialect.quotes is not False and '"'
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
    as_text.null_values, as_text.strings_can_be_null = [""], True
    as_text.quoted_strings_can_be_null = as_text.check_utf8 = False
    table = pyarrow.csv.read_csv(pa.py_buffer(content), reading, parsing, as_text)
    if others:
        padded = [dict(zip(names, row, strict=False)) for row in others.values()]
        places = np.delete(np.arange(len(table) + len(others)), [*others])
        table = pa.concat_tables([table, pa.Table.from_pylist(padded, table.schema)])
        table = table.take(np.argsort(np.append(places, [*others])))
    return table, others


def usual_width(rows: list[Row]) -> int:
    return mode([len(row) for row in rows if row] or [1])
