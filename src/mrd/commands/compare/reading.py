"""Choosing the reader for two paths."""

from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from mrd._core.errors import UserError
from mrd.commands.compare import arrays
from mrd.commands.compare.pair import TEXT_SUFFIXES, Options, Pair
from mrd.readers import pictures
from mrd.store import files

_OF_TABLES = {"separator", "sheet", "encoding", "no_header", "group"}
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
    first, second = (_kind(path, options) for path in paths)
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
    for name, value in options._asdict().items():
        if name not in heeded and value not in (Options._field_defaults[name], []):
            raise UserError(f"--{name.replace('_', '-')} does not apply to {first}.")
    return import_module(f"mrd.commands.compare.{module}").read(paths, options)


def _kind(path: Path, options: Options) -> str:
    if not path.exists():
        raise UserError(f"There is nothing at {path}.")
    if path.is_dir():
        suffixes = Counter(name.suffix.lower() for name in files.visible(path))
        images, texts = (
            sum(map(suffixes.__getitem__, one)) for one in (pictures.SUFFIXES, TEXT_SUFFIXES)
        )
        if not images and not texts:
            raise UserError(f"{path} has no images, and no {' or '.join(TEXT_SUFFIXES)} files.")
        # Images may each have a caption or an annotation beside them, and all a README.
        return "images" if 2 * images >= texts else "text"
    if path.suffix.lower() in arrays.SUFFIXES:
        return "an array"
    if path.suffix.lower() in pictures.SUFFIXES:
        raise UserError(f"{path} is one image, and a sample is a folder of them.")
    return "a table" if options.is_table(path) and options.text is None else "text"
