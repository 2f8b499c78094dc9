"""What the clustering task reads: documents or sets of points, with labels where they are known."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

Row = Mapping[str, object]


class Corpus(NamedTuple):
    texts: Sequence[str]
    labels: Sequence[str]  # "" where there is none
    source: Path | None = None
    rows: Sequence[Row] | None = None  # the input's own columns, for each text
    materials: tuple[str, ...] = ()


class PointSets(NamedTuple):
    sets: Sequence[np.ndarray]
    labels: Sequence[str]  # "" where there is none
    source: Path | None
    rows: Sequence[Row]  # the input's own columns
    owners: Sequence[int]  # the set that each row belongs to
    columns: Sequence[str] = ()  # the coordinates' names, if they have any
    names: Sequence[str] = ()  # the sets' names; none stands for their numbers
