"""Reading `mrd-predict`'s input as the run read its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mrd._core.errors import UserError
from mrd.readers import document_files, grids, point_sets, tables, user_files
from mrd.readers.corpus import Corpus, PointSets

SUFFIXES = (".txt", ".text", ".md", "")


class Options(NamedTuple):
    """What differs from the run's `dataset` settings of the same names."""

    text: str | None = None
    set: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    decimal: str | None = None


class Places(NamedTuple):
    data: Path
    cache: Path | None
    vectors: str | None  # where the run's file of vectors, or its encoder's folder, is now
    device: str


def documents(path: Path, dataset: Mapping[str, Any], options: Options) -> Corpus:
    settings = _settings(path, dataset, options)
    suffixes, encoding = settings.get("suffixes", SUFFIXES), settings["encoding"]
    if path.is_dir():
        return document_files.folder(path, str(path), suffixes, encoding)
    was_a_table = (
        Path(str(dataset.get("path", "a.csv"))).suffix == path.suffix and "text" in dataset
    )
    if path.suffix.lower() in suffixes and not (options.text or was_a_table):
        return Corpus([user_files.read_text(path, encoding)], [""], path, [{"file": path.name}])
    names = ("encoding", "separator", "sheet", "header")
    table, text = document_files.documents(
        path, settings["text"], None, *map(settings.__getitem__, names)
    )
    return Corpus(table.texts(text, "--text").tolist(), table.labels(None), path, table.records())


def points(
    path: Path, dataset: Mapping[str, Any], options: Options, columns: Sequence[str]
) -> PointSets:
    """A table's coordinates are found by the names that the run's had, in any order."""
    settings = _settings(path, dataset, options)
    return point_sets.unlabelled(
        path,
        settings["set"],
        settings.get("label"),
        columns or None,
        settings["encoding"],
        settings["separator"],
        settings["sheet"],
        settings.get("decimal"),
        settings["header"],
    )


def _settings(path: Path, dataset: Mapping[str, Any], options: Options) -> dict[str, Any]:
    if not path.exists():
        raise UserError(f"There is nothing at {path.absolute()}.")
    given = {name: value for name, value in options._asdict().items() if value is not None}
    usual = {"text": "text", "set": "set", "encoding": "utf-8", "separator": None, "sheet": None}
    settings = {**usual, "header": True, **dataset}
    # A workbook with a single sheet leaves no doubt, whatever that sheet is called.
    is_workbook = user_files.suffix(path) in tables.WORKBOOKS
    if is_workbook and settings["sheet"] is not None and len(grids.sheets(path)) == 1:
        settings["sheet"] = None
    return settings | given
