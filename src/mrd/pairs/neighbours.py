"""`nearest`: each set's nearest sets, from a bounded number of distances for each."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors
from tqdm.auto import tqdm

from mrd._core.inputs import PointSet
from mrd._core.options import check_count
from mrd.distances.base import Distance
from mrd.pairs import blocks, tiles
from mrd.pairs.collection import Sets, checked
from mrd.pairs.forecast import Forecast
from mrd.pairs.summaries import unwrapped
from mrd.pairs.tiles import Piece

RANDOM_PARTNERS = 4
FREQUENCIES = 256
SAMPLED_SETS = 256
BANDWIDTH = 0.6  # as a share of the root mean square distance between points


class Neighbours(NamedTuple):
    """Row i lists the sets nearest to set i, the nearest first and without i itself."""

    indices: np.ndarray  # (N, count)
    distances: np.ndarray  # (N, count)
    mean_distance: float  # of pairs drawn at random


class _Measured(NamedTuple):
    """Pairs by rising row, and within a row by rising distance."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def with_more(self, more: "_Measured", mirror: bool) -> "_Measured":
        parts = [self, more, *([(more.columns, more.rows, more.values)] if mirror else [])]
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((values, rows))
        return _Measured(rows[order], columns[order], values[order])

    def by_row(self, field: np.ndarray) -> list[np.ndarray]:
        return np.split(field, np.flatnonzero(np.diff(self.rows)) + 1)


def nearest(
    sets: Iterable[PointSet],
    distance: Distance,
    count: int,
    *,
    breadth: int = 5,
    rounds: int = 2,
    threads: int | None = None,
    progress: bool | None = None,
) -> Neighbours:
    """Approximate nearest neighbours among ragged sets, with no N × N array.

    Cheap summaries of the sets propose candidates, and the distance is measured to those alone.
    Later rounds try the neighbours' neighbours, as in NN-descent (Dong et al. 2011). Every
    distance returned is a true one, but a neighbour can be missed. There are no gradients.

    Args:
        sets: N arrays of shape (points, dim), or `WeightedSet`s.
        distance: any distance.
        count: neighbours for each set, at most N − 1.
        breadth: each round tries `breadth * count` candidates for each set, and at least 50.
        rounds: of neighbours' neighbours.
        threads: defaults to `torch.get_num_threads()`.
        progress: whether to show a bar. By default one appears on a terminal, after a second.

    >>> from mrd import Wasserstein
    >>> nearest([[[0.0]], [[1.0]], [[3.0]]], Wasserstein(), 1).indices.ravel().tolist()
    [1, 0, 1]
    """
    distance, sets = unwrapped(distance, sets)
    xs = checked(sets, "sets", distance)
    check_count(count, "count")
    check_count(breadth, "breadth")
    check_count(rounds, "rounds", least=0)
    if count >= (total := len(xs.points)):
        raise ValueError(f"count must be below the number of sets, {total}, not {count}")
    width = min(max(50, breadth * count), total - 1)
    steps = np.random.default_rng(0).integers(1, total, (total, RANDOM_PARTNERS))
    strangers = (np.arange(total)[:, None] + steps) % total
    proposed = list(np.hstack([candidates_by_summary(*xs.arrays(), width), strangers]))

    known = _Measured(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
    with tiles.progress_bar(distance, None, progress) as bar:
        most = min(total * width * (rounds + 1), total * (total - 1) // (1 + distance.symmetric))
        meter = _Meter(distance, xs, threads, bar, Forecast(xs, xs, most, all_pairs=False))
        for turn in range(rounds + 1):
            if turn:
                proposed = candidates_by_descent(known.by_row(known.columns), count, width)
            known = known.with_more(meter.measure(proposed), distance.symmetric)
    columns, values = known.by_row(known.columns), known.by_row(known.values)
    sampled = [
        value[(column == drawn[:, None]).argmax(1)]
        for column, value, drawn in zip(columns, values, strangers, strict=True)
    ]
    indices, distances = (np.array([row[:count] for row in part]) for part in (columns, values))
    return Neighbours(indices.astype(np.int64), distances, float(np.mean(sampled)))


class _Meter:
    """Measures one set against its candidates as one tile."""

    def __init__(
        self, distance: Distance, xs: Sets, threads: int | None, bar: tqdm, forecast: Forecast
    ) -> None:
        self.forecast = forecast
        self.distance, self.xs, self.threads, self.bar = distance, xs, threads, bar
        self.places = np.full(len(xs.points), -1)  # in the block of all the small sets
        first = next(blocks.split(*xs.arrays(), bounded=False))
        self.block = first._replace(distinct=np.asarray(first.distinct))
        if first.is_small:
            self.places[first.members] = range(len(first.members))

    def measure(self, proposed: list[np.ndarray]) -> _Measured:
        total = len(proposed)
        rows = np.repeat(np.arange(total), [*map(len, proposed)])
        columns = np.concatenate(proposed)
        if self.distance.symmetric:
            keys = np.minimum(rows, columns) * total + np.maximum(rows, columns)
        else:
            keys = rows * total + columns
        once = np.sort(np.unique(keys, return_index=True)[1])
        owners, starts = np.unique(rows[once], return_index=True)
        work = list(zip(owners, np.split(columns[once], starts[1:]), strict=False))
        measured = _Measured(*(np.empty(len(once), kind) for kind in (np.int32, np.int32, float)))
        with closing(tiles.in_threads(self._row, work, self.threads)) as pieces:
            for start, piece in zip(starts, pieces, strict=True):
                for field, part in zip(measured, piece, strict=True):
                    field[start : start + len(part)] = part.numpy()
                self.bar.update(len(piece[0]))
                self.forecast.note(*piece[:2])
        return measured

    @torch.no_grad()
    def _row(self, work: tuple[int, np.ndarray]) -> Piece:
        row, columns = work
        place, places, xs = self.places[[row]], np.sort(self.places[columns]), self.xs
        if min(place[0], places[0]) >= 0:
            single, others = self.block.select(place), self.block.select(places)
            return tiles.evaluate(self.distance, xs, xs, single, others, upper=False)
        rows = np.full_like(columns, row)
        values = tiles.from_points(self.distance, xs.take(rows), xs.take(columns))
        return torch.from_numpy(rows), torch.from_numpy(columns), values.cpu()


def candidates_by_summary(
    sets: Sequence[np.ndarray], weights: Sequence[np.ndarray], width: int
) -> np.ndarray:
    """(N, width): the sets with the nearest means of random Fourier features.

    The distance between two such means approximates MMD with a Gaussian kernel, so unlike the
    plain means they tell shapes apart too.
    """
    random = np.random.default_rng(0)
    drawn = random.permutation(len(sets))[:SAMPLED_SETS]
    sample = np.concatenate([random.choice(sets[member], 8) for member in drawn]).astype(float)
    centre, spread = sample.mean(0), np.sqrt(2 * sample.var(0).sum()) or 1.0
    frequencies = random.normal(size=(len(centre), FREQUENCIES)).astype(np.float32) / BANDWIDTH
    summaries = np.empty((len(sets), 2 * FREQUENCIES), np.float32)
    for summary, points, masses in zip(summaries, sets, weights, strict=True):
        phases = ((points - centre) / spread).astype(np.float32) @ frequencies
        summary[:] = masses / masses.sum() @ np.hstack([np.cos(phases), np.sin(phases)])
    return NearestNeighbors(n_neighbors=width).fit(summaries).kneighbors(return_distance=False)


def candidates_by_descent(measured: list[np.ndarray], count: int, width: int) -> list[np.ndarray]:
    """For each set, the untried sets with which it shares the most near neighbours.

    `measured[i]` lists the sets that set i was measured against, the nearest first.
    """
    near = [row[: max(20, 2 * count)] for row in measured]
    starts = np.cumsum([0, *map(len, near)])
    closeness = np.concatenate([1 / np.sqrt(1 + np.arange(len(row))) for row in near])
    graph = csr_array((closeness, np.concatenate(near), starts), shape=(len(near), len(near)))
    graph = graph + graph.T
    proposed = []
    for start in range(0, len(near), 256):
        paths = graph[start : start + 256] @ graph
        ends, strengths = (
            np.split(part, paths.indptr[1:-1]) for part in (paths.indices, paths.data)
        )
        for row, (end, strength) in enumerate(zip(ends, strengths, strict=True), start):
            new = (end != row) & ~np.isin(end, measured[row], kind="table")
            proposed.append(end[new][np.argsort(-strength[new])[:width]].astype(np.int64))
    return proposed
