"""Each format of a table as rows of cells, before anything is known of a header."""

import csv
import datetime
import io
import json
import re
import zipfile
from bisect import bisect_left
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from mrd._core.errors import UserError, reason
from mrd.readers import user_files

MOST_CELLS = 200 * 10**6
PREVIEW = 10**6  # A separator is tried on this many characters.

Row = list[Any]  # None stands for no value


class Grid(NamedTuple):
    rows: list[Row]
    lines: list[int]  # where each row starts in the file
    unit: str = "line"  # What `lines` counts: lines, rows or items.


def delimited(path: Path, text: str, separator: str) -> Grid:
    width = max(map(len, preview(path, text, separator, 10)), default=0)
    try:
        rows = _split(path, text, separator, None, width)
    except csv.Error as error:
        # pandas does not say where.
        line = _starts(_sound_rows(path, text, separator, _line_ends(text) + 1, width))[-1]
        raise UserError(
            f"{path}, line {line}: a quotation mark does not pair up ({error}). A cell that "
            'starts with " must end with one, and write those inside it as "".'
        ) from error
    return Grid(rows, _starts(rows)[:-1])


def preview(path: Path, text: str, separator: str, count: int) -> list[Row]:
    """The first rows, as far as this separator can read them."""
    return _sound_rows(path, text[:PREVIEW], separator, count, 0)


def _sound_rows(path: Path, text: str, separator: str, most: int, width: int) -> list[Row]:
    def fails(count: int) -> bool:
        try:
            _split(path, text, separator, count, width)
        except csv.Error:
            return True
        return False

    with suppress(csv.Error):
        return _split(path, text, separator, most, width)
    count = bisect_left(range(1, most), True, key=fails)
    return _split(path, text, separator, count, width) if count else []


def _split(path: Path, text: str, separator: str, count: int | None, width: int) -> list[Row]:
    """The first `count` rows, or all. `width` is a guess of their number of cells."""
    import pandas as pd  # slow to import

    csv.field_size_limit(user_files.LARGEST_FILE)
    # Spaces after a separator are a cell's own, unless the file pads its quoted cells.
    padded = separator == " " or re.search(rf'[\n{re.escape(separator)}] +"(?!")', "\n" + text)
    while True:
        _require_few(path, width * (count or text.count("\n")))
        try:
            frame = pd.read_csv(
                # pandas takes the width from the first line, which may be a title.
                io.StringIO(separator.join("_" * (width + 2)) + "\n" + text, newline=""),
                sep=separator,
                header=None,
                nrows=count and count + 1,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=bool(padded),
                engine="python",  # the faster one joins rows in silence at a stray quotation mark
            )
        except pd.errors.ParserError as error:
            if not (wider := re.search(r"fields in line \d+, saw (\d+)", str(error))):
                raise csv.Error(error) from error
            width = int(wider[1])
        else:
            rows = frame.to_numpy()[1:].tolist()
            return [[cell for cell in row if isinstance(cell, str)] for row in rows]


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _starts(rows: list[Row]) -> list[int]:
    return [*accumulate((1 + _line_ends(" ".join(row)) for row in rows), initial=1)]


def _require_few(path: Path, cells: int) -> None:
    if cells > MOST_CELLS:
        raise UserError(f"{path} spans {cells:,} cells, and the limit is {MOST_CELLS:,}.")


def sheets(path: Path) -> dict[str, Grid]:
    """A workbook's sheets. A formula gives the value that was saved with it."""
    import pandas as pd

    content = io.BytesIO(user_files.read_bytes(path))
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(content) as archive:
        user_files.require_small(path, sum(member.file_size for member in archive.infolist()))
    content.seek(0)
    try:
        frames = pd.read_excel(
            content, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except Exception as error:  # the reader's errors have no common base with pandas'
        raise UserError(f"{path} cannot be read as a workbook ({reason(error)}).") from error
    return {name: _numbered(frame.to_numpy().tolist()) for name, frame in frames.items()}


def parquet(path: Path) -> Grid:
    """The names are row 0."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(user_files.read_bytes(path)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        user_files.require_small(path, sum(group.total_byte_size for group in groups))
        _require_few(path, file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
        columns = []
        for name, column in zip(table.column_names, table.columns, strict=True):
            if pa.types.is_binary(column.type):  # as some writers store text
                with suppress(pa.ArrowInvalid):
                    column = column.cast(pa.string())
            if not name.startswith("__index_level_"):  # pandas' row numbers
                columns.append([name, *column.to_pylist()])
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read as Parquet ({reason(error)}).") from error
    return _numbered([*zip(*columns, strict=True)], first=0)


def objects(path: Path, text: str) -> Grid:
    """A JSON array or JSON Lines, under a row of their keys. pandas would turn ids into floats."""
    is_array = text.lstrip().startswith("[")
    numbered = enumerate([text] if is_array else io.StringIO(text, newline=None), 1)
    layout = "A JSON table is an array of objects, or has one object on each line."
    found: dict[int, Any] = {}
    for number, part in numbered:
        try:
            found |= {number: json.loads(part)} if part.strip() else {}
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", 1) if is_array else number
            cause = getattr(error, "msg", error)
            raise UserError(f"{path}, line {line} is not JSON ({cause}). {layout}") from error
    found, unit = (dict(enumerate(found[1], 1)), "item") if is_array else (found, "line")
    for number, one in found.items():
        if not isinstance(one, dict):
            raise UserError(f"{path}, {unit} {number} is no object. {layout}")
    names = [*dict.fromkeys(key for one in found.values() for key in one)]
    _require_few(path, len(names) * len(found))
    rows = ([_plain(one.get(name)) for name in names] for one in found.values())
    return Grid([names, *rows], [0, *found], unit)


def _numbered(rows: list[Any], first: int = 1) -> Grid:
    return Grid([[*map(_plain, row)] for row in rows], [*range(first, first + len(rows))], "row")


def _plain(cell: object) -> object:
    if cell != cell:  # NaN, which pandas and Python write for a missing value
        return None
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date()
    return cell
