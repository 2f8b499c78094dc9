"""Distances on disk, named by the sets and the distance, so that seeds and τ reuse them.

cache/distances/<name>.safetensors   a finished matrix, or each set's neighbours
cache/distances/<name>.pieces/       the tiles of an unfinished matrix, from which it resumes
"""

import hashlib
import logging
import shutil
import time
import uuid
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mrd._core.inputs import PointSet
from mrd.distances.base import Distance
from mrd.pairs import matrix
from mrd.pairs.collection import checked
from mrd.pairs.neighbours import Neighbours, nearest
from mrd.store import cache, checkpoints

log = logging.getLogger(__name__)


def _entry(folder: Path, sets: Sequence[PointSet], distance: Distance, *more: object) -> Path:
    def digest(points: np.ndarray, weights: np.ndarray) -> bytes:
        content = repr(points.shape).encode() + points.tobytes() + weights.tobytes()
        return hashlib.sha256(content).digest()

    digests = map(digest, *checked(sets, "sets", distance).arrays())
    return cache.place(folder, "distances", cache.describe(distance), more, *digests)


def cached_nearest(
    sets: Sequence[PointSet], distance: Distance, count: int, folder: Path
) -> tuple[Neighbours, float]:
    """The neighbours, and the processor seconds that they took when they were computed."""

    def compute() -> dict[str, Any]:
        start = time.process_time()
        indices, distances, mean = nearest(sets, distance, count)
        arrays = [torch.from_numpy(indices), torch.from_numpy(distances)]
        return {"arrays": arrays, "mean": mean, "seconds": time.process_time() - start}

    stored = cache.tensors(_entry(folder, sets, distance, count), compute)
    indices, distances = (array.numpy() for array in stored["arrays"])
    return Neighbours(indices, distances, stored["mean"]), stored["seconds"]


def cached_pairwise(
    sets: Sequence[PointSet], distance: Distance, folder: Path, save_every: float
) -> tuple[np.ndarray, float]:
    """The matrix, and the processor seconds that it took when it was computed."""
    entry = _entry(folder, sets, distance)
    journal = entry.with_suffix(".pieces")
    stored = cache.tensors(entry, lambda: _resume(sets, distance, journal, save_every))
    shutil.rmtree(journal, ignore_errors=True)
    return stored["matrix"].numpy(), stored["seconds"]


def _resume(
    sets: Sequence[PointSet], distance: Distance, journal: Path, save_every: float
) -> dict[str, Any]:
    xs, seconds = checked(sets, "sets", distance), 0.0
    result = torch.full((len(sets), len(sets)), torch.nan, dtype=xs.dtype, device="cpu")
    for path in journal.glob("[!.]*.safetensors"):
        if stored := checkpoints.recover(path):
            seconds += stored["seconds"]
            for piece in stored["pieces"]:
                matrix.enter(result, piece, distance.symmetric)
    if seconds:
        log.info(
            "Resuming with %.0f%% of the distances done",
            100 * result.isfinite().sum() / result.numel(),
        )
    matrix.pairwise(sets[:1], distance, progress=False)  # keeps compilation out of the time
    unsaved, since = [], time.process_time()
    with closing(matrix.fill(result, distance, xs, xs)) as pieces:
        for rows, columns, values in pieces:
            unsaved.append((rows.int(), columns.int(), values.to(result.dtype)))
            if (elapsed := time.process_time() - since) >= save_every:
                entry = {"pieces": unsaved, "seconds": elapsed}
                checkpoints.save(journal / f"{uuid.uuid4().hex}.safetensors", entry)
                unsaved, seconds, since = [], seconds + elapsed, time.process_time()
    return {"matrix": result, "seconds": seconds + time.process_time() - since}
