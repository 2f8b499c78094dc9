"""Choosing the reader for two paths."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path

from mrd._core.errors import UserError, as_flag
from mrd.commands.compare import arrays
from mrd.commands.compare.pair import TEXT_SUFFIXES, Options, Pair
from mrd.readers import pictures
from mrd.store import files
from mrd.tables import reading
from mrd.tables.table import Table

_OF_TABLES = {"separator", "sheet", "encoding", "header", "quotes", "group"}
# Each kind's module, which may take seconds to import, and the options that it heeds.
KINDS = {
    "a table": (
        "tabular",
        _OF_TABLES
        | {"columns", "ignore", "categorical", "missing", "decimal", "dates", "same_unit"},
    ),
    "an array": ("arrays", {"same_unit"}),
    "images": ("images", {"encoder", "weights", "scale", "device"}),
    "text": ("documents", _OF_TABLES | {"text", "encoder", "device"}),
}


def read(paths: Sequence[Path], options: Options) -> Pair:
    (first, a), (second, b) = (_opened(path, options) for path in paths)
    if first != second:
        raise UserError(
            f"{paths[0]} is {first}, and {paths[1]} is {second}. Give two of a kind."
            + (
                " --text names a table's column of documents."
                if {first, second} == {"a table", "text"}
                else ""
            )
        )
    module, heeded = KINDS[first]
    for option in fields(options):
        if option.name not in heeded and getattr(options, option.name) not in (option.default, []):
            flag = as_flag("no_" * (option.default is True) + option.name)
            raise UserError(f"{flag} does not apply to {first}.")
    return import_module(f"mrd.commands.compare.{module}").read([a, b], options)


def _opened(path: Path, options: Options) -> tuple[str, Path | Table]:
    """The sample's kind, and the sample. Only reading a file shows whether it is a table."""
    if not path.exists():
        raise UserError(f"There is nothing at {path}.")
    if path.is_dir():
        suffixes = Counter(name.suffix.lower() for name in files.visible(path))
        images, texts = (
            sum(map(suffixes.__getitem__, kind)) for kind in (pictures.SUFFIXES, TEXT_SUFFIXES)
        )
        if not images and not texts:
            raise UserError(f"{path} has no images, and no {' or '.join(TEXT_SUFFIXES)} files.")
        # Images may each have a caption or an annotation beside them, and all a README.
        return "images" if 2 * images >= texts else "text", path
    if path.suffix.lower() in arrays.SUFFIXES:
        return "an array", path
    if path.suffix.lower() in pictures.SUFFIXES:
        raise UserError(f"{path} is one image, and a sample is a folder of them.")
    table = reading.read(path, options)
    return "text" if options.text or table.separator == "none" else "a table", table
