"""The distances between two blocks of sets, by the fastest path that takes them."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from tqdm.auto import tqdm

from mrd._core.options import check_count
from mrd.distances.base import Distance
from mrd.distances.mrd import MRD
from mrd.distances.sinkhorn import Sinkhorn
from mrd.distances.size_corrected import SizeCorrectedMRD
from mrd.distances.wasserstein import Wasserstein
from mrd.pairs import factored
from mrd.pairs.blocks import Block, distance_table
from mrd.pairs.collection import Sets
from mrd.pairs.compiled import layout

Piece = tuple[Tensor, Tensor, Tensor]  # rows, columns and their distances
Work = TypeVar("Work")
BATCH_ENTRIES = 2**20


def most_points(distance: Distance) -> float:
    """The most points in a block, so that progress and Ctrl-C come every few seconds."""
    if layout.recipe_for(distance) or type(distance) in (Wasserstein, SizeCorrectedMRD):
        return math.inf
    if type(distance) is Sinkhorn and not distance.debiased:
        return 3200
    return 160 if isinstance(distance, MRD) and distance.solver == "exact" else 800


@torch.no_grad()
def evaluate(
    distance: Distance, xs: Sets, ys: Sets, rows: Block, columns: Block, upper: bool
) -> Piece:
    wanted = np.ones((len(rows.members), len(columns.members)), dtype=bool)
    i, j = np.nonzero(np.triu(wanted) if upper else wanted)
    values = np.full(len(i), np.nan)
    if rows.is_small and columns.is_small:
        if type(distance) is SizeCorrectedMRD:
            values = factored.tile(distance, rows, columns, upper)[i, j]
        elif recipe := layout.recipe_for(distance):
            values = layout.tile(recipe, rows, columns, upper)[i, j]
        elif type(distance) is Wasserstein or (
            type(distance) is Sinkhorn and not distance.debiased
        ):
            values = from_table(distance, rows, columns, i, j)
    i, j = rows.members[i], columns.members[j]
    if (left := np.isnan(values)).any():
        values[left] = from_points(distance, xs.take(i[left]), ys.take(j[left])).cpu()
    return torch.from_numpy(i), torch.from_numpy(j), torch.from_numpy(values)


def in_threads(
    function: Callable[[Work], Piece], work: Sequence[Work], threads: int | None
) -> Generator[Piece, None, None]:
    """Keeps BLAS and torch from starting a full set of threads inside each of ours."""
    before = torch.get_num_threads()
    threads = before if threads is None else threads
    check_count(threads, "threads")
    workers = min(threads, max(1, len(work)))
    torch.set_num_threads(threads // workers)
    try:
        with (
            threadpool_limits(threads // workers, user_api="blas"),
            ThreadPoolExecutor(workers) as pool,
        ):
            yield from pool.map(function, work)
    finally:
        torch.set_num_threads(before)


def progress_bar(distance: Distance, total: int | None, progress: bool | None) -> tqdm:
    return tqdm(
        total=total,
        desc=type(distance).__name__,
        unit="pair",
        unit_scale=True,
        disable=None if progress is None else not progress,
        delay=0 if progress else 1,
    )


def from_points(distance: Distance, xs: Sets, ys: Sets) -> Tensor:
    """distance(xs[k], ys[k]) for every k, in float64."""
    values = xs.points[0].new_empty(len(xs.points), dtype=torch.float64)
    distance = distance._for_types(*{points.dtype for points in xs.points + ys.points})
    x_sizes, y_sizes = (np.array([*map(len, sets.points)]) for sets in (xs, ys))
    for batch, _, _ in _batches(x_sizes, y_sizes, dim=xs.points[0].shape[1]):
        x, y = (torch.stack([sets.points[k] for k in batch]).double() for sets in (xs, ys))
        places = torch.from_numpy(batch).to(values.device, non_blocking=True)
        masses = None
        if xs.weighted or ys.weighted:
            a, b = (torch.stack([sets.weights[k] for k in batch]) for sets in (xs, ys))
            masses = a, b
        values[places] = distance._measured(x, y, masses).flatten().double()
    return values


def from_table(
    distance: Wasserstein | Sinkhorn, rows: Block, columns: Block, i: np.ndarray, j: np.ndarray
) -> np.ndarray:
    """The distance between set i[k] of `rows` and set j[k] of `columns`, for every k."""
    table = distance_table(rows.points(), columns.points())
    values = np.empty(len(i))
    for batch, n, m in _batches(rows.sizes[i], columns.sizes[j], dim=0):
        ground = table[rows.words[i[batch], :n, None], columns.words[j[batch], None, :m]]
        a, b = map(torch.from_numpy, (rows.weights[i[batch], :n], columns.weights[j[batch], :m]))
        values[batch] = distance.from_ground(torch.from_numpy(ground), (a, b)).numpy()
    return values


def _batches(
    x_sizes: np.ndarray, y_sizes: np.ndarray, dim: int
) -> Iterator[tuple[np.ndarray, int, int]]:
    shapes = x_sizes * (y_sizes.max() + 1) + y_sizes
    order = shapes.argsort(kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        n, m = int(x_sizes[alike[0]]), int(y_sizes[alike[0]])
        step = max(1, BATCH_ENTRIES // ((n + m) * (n + m + dim)))
        for start in range(0, len(alike), step):
            yield alike[start : start + step], n, m
