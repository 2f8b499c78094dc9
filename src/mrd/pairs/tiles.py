"""The distances between two blocks of sets, by the fastest path that takes them."""

import math
from collections.abc import Callable, Generator, Sequence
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
from mrd.pairs import batched, factored
from mrd.pairs.blocks import Block
from mrd.pairs.collection import Sets
from mrd.pairs.compiled import layout

Piece = tuple[Tensor, Tensor, Tensor]  # rows, columns and their distances
Work = TypeVar("Work")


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
            values = batched.from_table(distance, rows, columns, i, j)
    i, j = rows.members[i], columns.members[j]
    if (left := np.isnan(values)).any():
        values[left] = batched.from_points(distance, xs.take(i[left]), ys.take(j[left])).cpu()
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
