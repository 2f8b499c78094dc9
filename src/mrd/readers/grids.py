"""Each format of a table as a frame of cells, whose index says where each row is in the file."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from mrd._core.errors import UserError, reason
from mrd.columns.spelling import as_text
from mrd.columns.table import Table
from mrd.readers import user_files

MOST_CELLS = 200 * 10**6
PREVIEW = 10**6  # The way of quoting is judged on this many characters.


def split(text: str, separator: str, strict: bool = False, quoted: bool = True) -> Any:
    """A reader of the text's rows."""
    start, edge = text[:PREVIEW], rf"(?m)(?:^|{re.escape(separator)})"
    single, double = (
        len(re.findall(rf"{edge} *{mark}.*{mark}(?={re.escape(separator)}|\r?$)", start))
        for mark in "'\""
    )
    # Spaces after a separator are a cell's own, unless the file pads its cells.
    is_padded = start.count(f"{separator} ") > 0.9 * start.count(separator)
    csv.field_size_limit(user_files.LARGEST_FILE)
    return csv.reader(
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""),
        delimiter=separator,
        quotechar="'" if single > 2 * double + start.count("\n") / 20 else '"',
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=is_padded or separator == " " or bool(re.search(f'{edge} +"(?!")', start)),
        strict=strict,
    )


def delimited(path: Path, text: str, separator: str, quoted: bool = True) -> pd.DataFrame:
    """A cell that its line does not reach is NA."""
    reader, starts, frames, width = split(text, separator, True, quoted), [1], [], 0

    def rows() -> Iterator[list[str]]:
        for row in reader:
            starts.append(reader.line_num + 1)
            yield row

    try:
        # Python's strings are many times as large as a frame's, so few are held at once.
        while some := [*islice(rows(), 5000)]:
            _require_few(path, (width := max(width, *map(len, some))) * len(starts))
            columns = dict(enumerate(zip_longest(*some)))
            frames.append(pd.DataFrame(columns, range(len(some)), dtype="string"))
    except csv.Error as error:
        if separator == "\t" and quoted:  # Tabs need no quoting, and many such files have none.
            return delimited(path, text, separator, quoted=False)
        raise UserError(
            f"{path}, line {starts[-1]}: a quotation mark does not pair up ({error}). A cell that "
            'starts with " must end with one, and write those inside it as "".'
        ) from error
    return pd.concat(frames or [pd.DataFrame()]).astype("string").set_axis(starts[:-1])


def _require_few(path: Path, cells: int) -> None:
    if cells > MOST_CELLS:
        raise UserError(f"{path} spans {cells:,} cells, and the limit is {MOST_CELLS:,}.")


def sheets(path: Path) -> dict[str, pd.DataFrame]:
    """A workbook's sheets. A formula gives the value that was saved with it."""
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
    return {
        name: frame.apply(as_text)
        .replace(r"^([\d-]{10}) 00:00:00$", r"\1", regex=True)
        .set_axis(frame.index + 1)
        for name, frame in frames.items()
    }


def parquet(path: Path) -> Table:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(user_files.read_bytes(path)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        user_files.require_small(path, sum(group.total_byte_size for group in groups))
        _require_few(path, file.metadata.num_rows * file.metadata.num_columns)
        # pandas stores its row numbers under such names.
        table = file.read(
            [name for name in file.schema_arrow.names if "__index_level_" not in name]
        )
        for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
            if pa.types.is_binary(column.type):  # as some writers store text
                with suppress(pa.ArrowInvalid):
                    table = table.set_column(place, name, column.cast(pa.string()))
        frame = table.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read as Parquet ({reason(error)}).") from error
    return Table(path, frame.set_axis(frame.index + 1), "row")


def objects(path: Path, text: str) -> Table:
    """A JSON array or JSON Lines. pandas' own reader would turn long ids into floats."""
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
    _require_few(path, len({key for one in found.values() for key in one}) * len(found))
    return Table(path, pd.DataFrame([*found.values()], [*found], dtype=object), unit)
