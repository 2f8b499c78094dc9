"""`pairwise`: cuts the matrix of all pairs into tiles, and shares them among threads."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial

import torch
from torch import Tensor

from mrd._core import memory
from mrd._core.autograd import can_read, uncompiled, wants_gradient
from mrd._core.inputs import PointSet, check_comparable
from mrd.distances.base import Distance, check_fits
from mrd.pairs import blocks, tiles
from mrd.pairs.blocks import Block
from mrd.pairs.collection import Sets, checked
from mrd.pairs.forecast import Forecast
from mrd.pairs.summaries import unwrapped
from mrd.pairs.tiles import Piece


@uncompiled
def pairwise(
    sets: Iterable[PointSet],
    distance: Distance,
    others: Iterable[PointSet] | None = None,
    *,
    threads: int | None = None,
    progress: bool | None = None,
) -> Tensor:
    """`mrd.pairwise` for a given distance."""
    distance, sets, others = unwrapped(distance, sets, others)
    xs = checked(sets, "sets", distance)
    ys = xs if others is None else checked(others, "others", distance)
    check_comparable(xs.points[0], "sets", ys.points[0], "others")
    shape = len(xs.points), len(ys.points)
    device = xs.points[0].device
    if device.type != "cpu" and _is_better_on_cpu(distance, xs, ys):
        xs, ys = (xs.on_cpu(),) * 2 if xs is ys else (xs.on_cpu(), ys.on_cpu())
    for place in {device, xs.points[0].device}:
        remedy = "mrd.nearest finds each set's neighbours without them."
        memory.require_matrices(*shape, 1, remedy, place)
    dtype = torch.promote_types(xs.dtype, ys.dtype)
    result = xs.points[0].new_full(shape, torch.nan, dtype=dtype)
    for _ in fill(result, distance, xs, ys, threads, progress):
        pass
    return result.to(device)


def _is_better_on_cpu(distance: Distance, xs: Sets, ys: Sets) -> bool:
    is_small = max(map(len, xs.points + ys.points)) <= blocks.LARGEST_SMALL_SET
    return is_small and distance._holds_no_tensor


def _wants_gradient(distance: Distance, xs: Sets, ys: Sets) -> bool:
    if wants_gradient(*xs.points, *ys.points, *xs.weights, *ys.weights):
        return True
    # Only a value shows whether a user's distance or kernel has parameters.
    is_unknown = torch.is_grad_enabled() and not distance._holds_no_tensor
    return is_unknown and tiles.from_points(distance, xs.take([0]), ys.take([-1])).requires_grad


def fill(
    result: Tensor,
    distance: Distance,
    xs: Sets,
    ys: Sets,
    threads: int | None = None,
    progress: bool | None = None,
) -> Generator[Piece, None, None]:
    """Fills the tiles of `result` that hold NaN, and yields each one's piece."""
    mirror = xs is ys and distance.symmetric
    if _wants_gradient(distance, xs, ys) or not can_read(result):
        total = (result.numel() + len(result)) // 2 if mirror else result.numel()
        pieces = _rows_in_turn(distance, xs, ys, mirror)
    else:
        missing = sum(int(rows.isnan().sum()) for rows in result.split(256))
        total = (missing + int(result.diagonal().isnan().sum())) // 2 if mirror else missing
        pieces = _tiles_in_parallel(result, distance, xs, ys, mirror, threads)
    forecast = Forecast(xs, ys, total)
    with tiles.progress_bar(distance, total, progress) as bar, closing(pieces):
        for piece in pieces:
            enter(result, piece, mirror)
            bar.update(len(piece[2]))
            forecast.note(*piece[:2])
            yield piece


def enter(result: Tensor, piece: Piece, mirror: bool) -> None:
    # A copy to the CPU must be waited for, or it is read before it has arrived.
    i, j, values = (part.to(result.device, non_blocking=not result.is_cpu) for part in piece)
    if values.is_cpu and values.dtype != result.dtype:
        check_fits(values, result.dtype)
    result[i, j] = values.to(result.dtype)
    if mirror:
        result[j, i] = values.to(result.dtype)


def _rows_in_turn(
    distance: Distance, xs: Sets, ys: Sets, mirror: bool
) -> Generator[Piece, None, None]:
    for row in range(len(xs.points)):
        j = torch.arange(row if mirror else 0, len(ys.points), device="cpu")
        i = torch.full_like(j, row)
        yield i, j, tiles.from_points(distance, xs.take(i.tolist()), ys.take(j.tolist()))


def _tiles_in_parallel(
    result: Tensor, distance: Distance, xs: Sets, ys: Sets, mirror: bool, threads: int | None
) -> Generator[Piece, None, None]:
    split = partial(blocks.split, most_points=tiles.most_points(distance))
    row_blocks = list(split(*xs.arrays()))
    column_blocks = row_blocks if ys is xs else list(split(*ys.arrays()))
    work = [
        (rows, columns)
        for index, rows in enumerate(row_blocks)
        for columns in column_blocks[index if mirror else 0 :]
        if result[rows.members[:, None], columns.members].isnan().any()
    ]
    # Longest first, so that the threads finish together.
    work.sort(
        key=lambda tile: -tile[0].sizes.sum() * tile[1].sizes.sum() / (1 + (tile[0] is tile[1]))
    )

    def evaluate(tile: tuple[Block, Block]) -> Piece:
        rows, columns = tile
        return tiles.evaluate(distance, xs, ys, rows, columns, upper=mirror and rows is columns)

    return tiles.in_threads(evaluate, work, threads)


def require_memory_for_graph(count: int, tau: int | None, remedy: str) -> None:
    """Refuses all pairs of `count` sets if the graph that is built from them would not fit.

    A graph that keeps every edge, with `tau` None, is held in several forms at once.
    """
    memory.require_matrices(count, count, 3 if tau else 14, remedy)
