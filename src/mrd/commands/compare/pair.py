"""Two samples as numbers, with what is needed to speak of them in the user's terms."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mrd.comparison.splits import Groups
from mrd.readers import user_files
from mrd.readers.pictures import Picture

TEXT_SUFFIXES = (".txt", ".md")


class Options(NamedTuple):
    """The options for reading two samples, which `mrd-compare --help` describes."""

    columns: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    group: str | None = None
    text: str | None = None
    decimal: str | None = None
    separator: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"
    no_header: bool = False
    same_unit: bool = False
    encoder: str | None = None
    weights: str | None = None
    scale: Sequence[float] | None = None
    device: str = "auto"

    def is_table(self, path: Path) -> bool:
        """A .txt file has a document on each line, unless it is said to have columns."""
        has_columns = self.separator is not None or self.no_header
        return not path.is_dir() and (has_columns or user_files.suffix(path) not in TEXT_SUFFIXES)


class Column(NamedTuple):
    name: str
    values: np.ndarray  # A's and then B's: numbers, or places in `levels`; NaN where missing
    levels: tuple[str, ...] = ()  # The categories, if the column has any.

    def features(self) -> np.ndarray:
        """A missing value becomes the pooled median and a flag, and each category a flag."""
        missing = np.isnan(self.values)
        if self.levels:
            found = [self.values == level for level in range(len(self.levels))]
            found = found[: 1 if len(found) == 2 and not missing.any() else None]
        else:
            found = [np.where(missing, np.median(self.values[~missing]), self.values)]
        return np.column_stack(found + ([missing] if missing.any() else []))

    def shares(self, values: np.ndarray) -> np.ndarray:
        """The share that each category has among the given values."""
        return np.array([np.mean(values == level) for level in range(len(self.levels))])


class Sample(NamedTuple):
    path: Path
    places: Sequence[str]  # where each row is: a line, a row or a file
    content: Callable[[int], Mapping[str, str] | str | Picture]  # a row, as it is shown


class Pair(NamedTuple):
    samples: Sequence[Sample]
    points: np.ndarray  # A's rows and then B's
    standardise: bool
    columns: Sequence[Column] = ()  # none for an encoder's features
    owners: Sequence[int] = ()  # the column behind each feature
    left_out: Mapping[str, str] = {}  # columns, and why
    notes: Sequence[str] = ()
    groups: Groups | None = None
    words: Sequence[Sequence[str]] = ()  # The words that are typical of each sample.

    def split(self, pooled: np.ndarray) -> list[np.ndarray]:
        return np.split(pooled, [len(self.samples[0].places)])


def of_columns(samples: Sequence[Sample], columns: Sequence[Column], options: Options) -> Pair:
    features = [column.features() for column in columns]
    owners = [owner for owner, found in enumerate(features) for _ in found.T]
    return Pair(samples, np.hstack(features, dtype=float), not options.same_unit, columns, owners)
