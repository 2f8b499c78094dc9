"""Two samples as the test takes them, from arrays or from typed columns."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import torch

from mrd._core.inputs import Points, as_points, check_comparable
from mrd.tables.column import Column


class Samples(NamedTuple):
    sizes: tuple[int, int]
    values: np.ndarray  # (rows, columns): x above y. A gap is NaN, and a category is numbered.
    columns: Sequence[Column] = ()  # What those columns are. Plain arrays have none.
    left_out: Sequence[Column] = ()
    lost: Mapping[str, str] = {}  # Each column that one sample lacks, with words that say which.

    def split(self, pooled: np.ndarray) -> list[np.ndarray]:
        return np.split(pooled, self.sizes[:1])

    @property
    def is_category(self) -> np.ndarray:
        kinds = [column.kind == "category" for column in self.columns]
        return np.array(kinds or [False] * self.values.shape[1])

    def take(self, is_kept: np.ndarray) -> "Samples":
        of_x, of_y = (int(side.sum()) for side in self.split(is_kept))
        columns, left_out = (
            [column._replace(values=column.values[is_kept]) for column in some]
            for some in (self.columns, self.left_out)
        )
        return Samples((of_x, of_y), self.values[is_kept], columns, left_out, self.lost)

    def select(self, is_kept: np.ndarray) -> "Samples":
        """Some of the columns, without the identifiers that bind the rows."""
        times = [column for column in self.left_out if column.kind == "time"]
        return Samples(
            self.sizes, self.values[:, is_kept], [*compress(self.columns, is_kept)], times
        )


def is_frame(sample: object) -> bool:
    """Whether it is a data frame or a series, which is found without importing pandas."""
    return any(hasattr(type(sample), name) for name in ("columns", "to_frame"))


def of_columns(sizes: Sequence[int], columns: Sequence[Column]) -> Samples:
    values = np.array([column.values for column in columns]).T
    # Each column is then a view of the array, so that a large table is held only once.
    views = [column._replace(values=view) for column, view in zip(columns, values.T, strict=True)]
    return Samples((sizes[0], sizes[1]), values, views)


def of_arrays(x: Points, y: Points) -> Samples:
    first, second = as_rows(x, "x"), as_rows(y, "y")
    check_comparable(first, "x", second, "y")
    values = np.concatenate([first.numpy(), second.numpy()], dtype=float)
    return Samples((len(first), len(second)), values)


def as_rows(sample: Any, name: str) -> torch.Tensor:
    if isinstance(sample, list | tuple) and all(map(np.isscalar, sample)):
        sample = np.array(sample)
    if getattr(sample, "ndim", None) == 1:
        sample = sample[:, None] if hasattr(sample, "reshape") else np.asarray(sample)[:, None]
    points = as_points(sample, name).detach().cpu()
    if points.ndim != 2:
        raise ValueError(f"{name} must have shape (rows, columns), not {tuple(points.shape)}")
    return points.float() if points.dtype == torch.bfloat16 else points
