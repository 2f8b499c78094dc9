"""Reading `mrd-predict`'s input as the run read its own."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from mrd._core.errors import UserError
from mrd.readers import document_files, point_sets
from mrd.readers.corpus import Corpus, PointSets
from mrd.tables import formats, reading, user_files
from mrd.tables.table import TableOptions

SUFFIXES = (".txt", ".text", ".md", "")


class Options(NamedTuple):
    """What differs from the run's `dataset` settings of the same names."""

    text: str | None = None
    set: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    quotes: bool | None = None


class Places(NamedTuple):
    data: Path
    cache: Path | None
    vectors: str | None  # where the run's file of vectors, or its encoder's folder, is now
    device: str


def documents(path: Path, dataset: Mapping[str, Any], options: Options) -> Corpus:
    settings = _settings(path, dataset, options)
    suffixes, encoding = dataset.get("suffixes", SUFFIXES), settings.encoding
    if path.is_dir():
        return document_files.folder(path, str(path), suffixes, encoding)
    was_a_table = (
        Path(str(dataset.get("path", "a.csv"))).suffix == path.suffix and "text" in dataset
    )
    if path.suffix.lower() in suffixes and not (options.text or was_a_table):
        return Corpus([user_files.read_text(path, encoding)], [""], path, [{"file": path.name}])
    return document_files.read(path, replace(settings, text=settings.text or "text", label=None))


def points(
    path: Path, dataset: Mapping[str, Any], options: Options, columns: Sequence[str]
) -> PointSets:
    """A table's coordinates are found by the names that the run's had, in any order."""
    settings = _settings(path, dataset, options)
    settings = replace(settings, set=settings.set or "set", columns=columns or (), text=None)
    return point_sets.read(path, settings, any_units=True, is_new=True)


def _settings(path: Path, dataset: Mapping[str, Any], options: Options) -> TableOptions:
    if not path.exists():
        raise UserError(f"There is nothing at {path.absolute()}.")
    settings = {one.name: dataset.get(one.name) for one in fields(TableOptions)}
    # A workbook with a single sheet leaves no doubt, whatever that sheet is called.
    is_workbook = user_files.suffix(path) in reading.WORKBOOKS
    if is_workbook and settings["sheet"] is not None and len(formats.sheets(path, None)) == 1:
        settings["sheet"] = None
    given = [*settings.items(), *options._asdict().items()]
    return TableOptions(**{name: value for name, value in given if value is not None})
