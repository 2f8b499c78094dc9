"""The distances that a graph of neighbours needs, from a cache if there is one."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mrd._core.errors import optional_parts
from mrd._core.inputs import PointSet
from mrd.distances.base import Distance
from mrd.pairs import matrix
from mrd.pairs.neighbours import Neighbours, nearest
from mrd.pairs.summaries import unwrapped


@torch.no_grad()
def measure(
    sets: Sequence[PointSet],
    distance: Distance,
    pairs: str,
    tau: int | None,
    folder: Path | None,
    save_every: float = 60,
) -> tuple[np.ndarray | Neighbours, float]:
    """All pairs or the nearest neighbours, and the processor seconds that they first took."""
    if folder:
        with optional_parts("A cache"):  # The light installation has none.
            from mrd.pairs import distance_cache
    (distance, sets), start = unwrapped(distance, sets), time.process_time()
    if pairs != "all" and tau:
        count = min(tau, len(sets) - 1)
        if folder:
            return distance_cache.cached_nearest(sets, distance, count, folder)
        return nearest(sets, distance, count), time.process_time() - start
    remedy = 'task.pairs=nearest, or pairs="nearest", does without them.'
    matrix.require_memory_for_graph(len(sets), tau, remedy)
    if folder:
        distances, seconds = distance_cache.cached_pairwise(sets, distance, folder, save_every)
    else:
        distances = matrix.pairwise(sets, distance).double().cpu().numpy()
        seconds = time.process_time() - start
    if not np.isfinite(distances.max()):
        raise ValueError(f"{type(distance).__name__} is infinite for some of the pairs, or NaN")
    if distances.max() <= 0 and distances.min() < 0:
        raise ValueError(f"{type(distance).__name__} is never positive: check its sign")
    return distances.clip(min=0, out=distances), seconds  # An unbiased estimate can be negative.
