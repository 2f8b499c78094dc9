"""Both samples as one array. Nothing that is chosen here knows which sample a row came from."""

from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import pdist
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from mrd._core.inputs import Points, as_points, check_comparable

# This quantile of |z| is 1.28 for a standard normal z.
QUANTILE, OF_NORMAL = 0.8, 1.2816
# In units of spread. No kernel tells farther points apart, and their squares would lose digits.
FARTHEST = 1e4
ROWS_FOR_BANDWIDTH = 1000


def as_samples(x: Points, y: Points) -> tuple[np.ndarray, np.ndarray]:
    """Two data frames are matched by their columns' names."""
    first, second = _as_rows(x, "x"), _as_rows(y, "y")
    if hasattr(x, "columns") and hasattr(y, "columns") and [*x.columns] != [*y.columns]:
        places = {name: place for place, name in enumerate(y.columns)}
        if lone := {*x.columns} ^ {*places}:
            raise ValueError(f"only one of x and y has the column {min(lone, key=str)!r}")
        if not len(places) == len(x.columns) == len(y.columns):
            raise ValueError("x and y have their columns in different orders, and a name repeats")
        second = second[:, [places[name] for name in x.columns]]
    check_comparable(first, "x", second, "y")
    return first.numpy(), second.numpy()


def _as_rows(sample: Any, name: str) -> torch.Tensor:
    if hasattr(sample, "columns"):  # with flags among its numbers, it would give objects
        try:
            sample = np.asarray(sample, dtype=float)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} must hold numbers only ({error})") from None
    if isinstance(sample, list | tuple) and all(map(np.isscalar, sample)):
        sample = np.array(sample)
    if getattr(sample, "ndim", None) == 1:
        sample = sample[:, None] if hasattr(sample, "reshape") else np.asarray(sample)[:, None]
    points = as_points(sample, name).detach().cpu()
    if points.ndim != 2:
        raise ValueError(f"{name} must have shape (rows, columns), not {tuple(points.shape)}")
    return points.float() if points.dtype == torch.bfloat16 else points


def pooled(x: np.ndarray, y: np.ndarray, standardise: bool) -> np.ndarray:
    """x above y, centred, in units of each column's spread or else of their largest."""
    points = np.concatenate([x, y], dtype=float)
    spreads = np.empty(points.shape[1])
    for part in gen_batches(len(spreads), 16):
        points[:, part] /= 4  # so that no sum or difference overflows
        points[:, part] -= np.median(points[:, part], axis=0)
        spreads[part] = [*map(_spread, points[:, part].T)]
    units = spreads if standardise else spreads.max()
    with np.errstate(over="ignore"):
        points /= np.where(units > 0, units, 1)
    return points.clip(-FARTHEST, FARTHEST, out=points)


def _spread(centred: np.ndarray) -> float:
    """The deviation of a normal column. Outliers do not widen it, and ties do not narrow it."""
    sizes = abs(centred[centred != 0])
    return float(np.quantile(sizes, QUANTILE, method="lower")) / OF_NORMAL if len(sizes) else 0.0


def bandwidth(points: np.ndarray, random: np.random.Generator) -> float:
    """The median distance between rows that differ, or 1 if none do."""
    chosen = points[random.permutation(len(points))[:ROWS_FOR_BANDWIDTH]]
    distances = pdist(chosen)
    median = np.median(distances[distances > 0]) if distances.any() else 1.0
    # Below this, the rounding of a squared distance would spoil the kernel.
    return float(max(median, 1e-5 * row_norms(points).max()))
