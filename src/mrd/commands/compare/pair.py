"""Two samples as numbers, with what is needed to speak of them in the user's terms."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mrd.columns.table import Hints
from mrd.comparison.samples import Samples
from mrd.comparison.splits import Groups
from mrd.readers import tables
from mrd.readers.pictures import Picture

TEXT_SUFFIXES = (".txt", ".md")
OPTION = "--{}"


class Options(NamedTuple):
    """The options for reading two samples, which `mrd-compare --help` describes."""

    columns: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    group: str | None = None
    text: str | None = None
    decimal: str | None = None
    dates: str | None = None
    separator: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"
    no_header: bool = False
    same_unit: bool = False
    encoder: str | None = None
    weights: str | None = None
    scale: Sequence[float] | None = None
    device: str = "auto"

    @property
    def hints(self) -> Hints:
        names = ("columns", "ignore", "categorical", "missing", "group", "decimal", "dates")
        return Hints(OPTION, *(getattr(self, name) for name in names))

    @property
    def named(self) -> list[str | None]:
        return [self.text, self.group, *self.columns, *self.categorical, *self.ignore]

    def is_table(self, path: Path) -> bool:
        if path.is_dir():
            return False
        return self.no_header or not tables.has_lines(
            path, self.encoding, self.separator, self.named
        )


class Source(NamedTuple):
    path: Path
    place: Callable[[int], str]  # Where a row is: a line, a row or a file.
    content: Callable[[int], Mapping[str, str] | str | Picture]  # A row, as it is shown.


class Pair(NamedTuple):
    sources: Sequence[Source]
    samples: Samples  # For an encoder's features it has no columns.
    standardise: bool
    notes: Sequence[str] = ()
    groups: Groups | None = None
    words: Sequence[Sequence[str]] = ()  # The words that are typical of each sample.
