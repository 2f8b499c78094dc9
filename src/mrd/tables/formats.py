"""The formats that store their cells' types: workbooks, Parquet and JSON."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_dict_like
from pyarrow.parquet import ParquetFile
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from mrd._core.errors import UserError, reason
from mrd.tables import user_files

MOST_CELLS = 200 * 10**6
MOST_IN_A_SHEET = 50 * 10**6  # The reader keeps every cell up to the farthest, empty or not.
_BLANKS = re.compile(r"\s*")
_JSON = "A JSON table is an array of objects, an object of columns, or an object on each line."


def require_few(path: Path | str, cells: int, most: int = MOST_CELLS) -> None:
    if cells > most:
        raise UserError(f"{path} spans {cells:,} cells, and the limit is {most:,}.")


def sheets(path: Path, wanted: str | None) -> dict[str, pd.DataFrame]:
    """The visible sheets, or all if one is `wanted`. A formula gives the value saved with it."""
    content, frames = user_files.read_bytes(path), {}
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        user_files.require_small(path, sum(member.file_size for member in archive.infolist()))
        for name in filter(re.compile(r"xl/worksheets/.*\.xml$").match, archive.namelist()):
            xml = archive.read(name)
            letters = {*re.findall(rb'<c r="([A-Z]+)\d+"[^>]*(?<!/)>', xml)} or {b""}
            width = max(
                sum(26**k * (letter - 64) for k, letter in enumerate(x[::-1])) for x in letters
            )
            last = re.match(rb'(?s).*<c r="[A-Z]+(\d+)"[^>]*(?<!/)>', xml)
            require_few(path, width * int(last[1] if last else 0), MOST_IN_A_SHEET)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in book.sheets_metadata:
            if wanted is not None or sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name)
                rows = enumerate(cells.iter_rows() if cells.height else (), 1)
                filled = {number: row for number, row in rows if row.count("") < len(row)}
                frame = pd.DataFrame([*filled.values()], [*filled], dtype=object)
                frame = frame.mask(frame == "").dropna(axis=1, how="all")
                # Blank rows part a table from its notes, or are rows of gaps. So that one far cell
                # does not bring a million of them, a single blank row stands for a long run.
                lines = frame.index.union(frame.index + 1)
                near = range(1, min(max(filled, default=0), 20 * len(filled)))
                frames[sheet.name] = frame.reindex(lines.union(near))
    except Exception as error:  # The reader's errors have no common base.
        cause = f"{path} cannot be read as a workbook ({reason(error)})."
        raise UserError(f"{cause} If it is text, give it the suffix .csv.") from error
    return frames


def parquet(path: Path) -> pd.DataFrame:
    try:
        content = pa.py_buffer(user_files.read_bytes(path))
        about = ParquetFile(content).metadata
        groups = [*map(about.row_group, range(about.num_row_groups))]
        chunks = [group.column(k) for group in groups for k in range(about.num_columns)]
        user_files.require_small(path, sum(chunk.total_uncompressed_size for chunk in chunks))
        require_few(path, sum(chunk.num_values for chunk in chunks))
        # A long text that many rows share is stored once, so it is measured before it is copied.
        paths = [column.path for column in about.schema if column.physical_type == "BYTE_ARRAY"]
        table = ParquetFile(content, read_dictionary=paths).read()
        user_files.require_small(
            path, sum(_size(chunk) for column in table for chunk in column.chunks)
        )
        table = table.cast(about.schema.to_arrow_schema())
        for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
            if pa.types.is_binary(column.type):  # as some writers store text
                with suppress(pa.ArrowInvalid):
                    table = table.set_column(place, name, column.cast(pa.string()))
        frame = table.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read as Parquet ({reason(error)}).") from error
    # pandas stores its row numbers under such names.
    return frame.loc[:, ["__index_level_" not in name for name in frame]].set_axis(frame.index + 1)


def _size(array: pa.Array) -> int:
    if pa.types.is_struct(array.type):
        return sum(map(_size, array.flatten()))
    if pa.types.is_nested(array.type):
        return _size(array.values)
    if pa.types.is_dictionary(array.type) and len(array.dictionary):
        with suppress(pa.ArrowNotImplementedError):  # Only texts have a length.
            return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    return 0


def json_table(path: Path, text: str) -> tuple[pd.DataFrame, str]:
    """The table, and what its index counts. pandas' own reader would turn long ids into floats."""
    values = [*_json_values(path, text)]
    rows, unit = dict(values), "line"
    if len(rows) < len(values) or len(values) == 1:
        items = [value for _, value in values] if values[1:] else _json_rows(values[0][1])
        rows, unit = dict(enumerate(items, 1)), "item"
    if rows and all(isinstance(row, list) for row in rows.values()):
        require_few(path, max(map(len, rows.values())) * len(rows))
        return pd.DataFrame([*rows.values()], [*rows], dtype=object), unit
    if not any(isinstance(row, dict | list) for row in rows.values()):
        rows = {number: {"value": cell} for number, cell in rows.items()}
    may_be_cut = re.search(r"\\u[dD][89a-fA-F]", text)
    for number, row in rows.items():
        if not isinstance(row, dict):
            raise UserError(f"{path}, {unit} {number} is no object. {_JSON}")
        if may_be_cut and re.search("[\ud800-\udfff]", json.dumps(row, ensure_ascii=False)):
            raise UserError(f"{path}, {unit} {number} has half a character, such as a cut emoji.")
    require_few(path, len({name for row in rows.values() for name in row}) * len(rows))
    return pd.DataFrame([*rows.values()], [*rows], dtype=object), unit


def _json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value in the text, after the number of the line where it starts."""
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while (end := _BLANKS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, end), end
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line, cause = getattr(error, "lineno", line), getattr(error, "msg", error)
            raise UserError(f"{path}, line {line} is not JSON ({cause}). {_JSON}") from error
        yield line, value


def _json_rows(whole: Any) -> list[Any]:
    """The rows of any shape that pandas writes, or the one list of objects within an object."""
    if not isinstance(whole, dict) or not whole:
        return whole if isinstance(whole, list) else []
    names, rows = whole.get("columns"), whole.get("data", whole.get("rows"))
    if isinstance(names, list) and isinstance(rows, list) and not any(map(is_dict_like, rows)):
        return [names, *rows]
    values = [*whole.values()]
    if {"schema", "data"} == {*whole}:
        return _json_rows(whole["data"])
    if lists := [*_lists_of_objects(whole)]:
        return lists[0] if len(lists) == 1 else [None]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    if not all(isinstance(value, dict) for value in values):
        return [whole]
    # Of the two axes, the rows are the one that is numbered, or else the longer.
    inner, outer = (("".join(axis).isdigit(), len(axis)) for axis in (values[0], whole))
    return pd.DataFrame(whole, dtype=object).to_dict("records") if inner > outer else values


def _lists_of_objects(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, dict):
        for inner in value.values():
            yield from _lists_of_objects(inner)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield value
