"""Saying early that a job will be long."""

import warnings
from time import monotonic

import numpy as np
from torch import Tensor

from mrd.distances.base import SlowSolveWarning
from mrd.pairs.blocks import LARGEST_SMALL_SET
from mrd.pairs.collection import Sets

LONG_SECONDS = 600
TRIAL_SECONDS = 3
SAMPLED_PAIRS = 50
SUMMARIES = (
    "An approximate mode is many times faster on large sets: task.summary=64, DDSC(summary=64), "
    "or mrd.summarise on each set."
)
NEIGHBOURS = 'To measure only likely neighbours, use task.pairs=nearest, or pairs="nearest".'


class Forecast:
    """Times the first seconds of a job, and takes a pair's cost to be the product of its sizes."""

    def __init__(self, xs: Sets, ys: Sets, pairs: int, all_pairs: bool = True) -> None:
        self.sizes = [np.array([*map(len, sets.points)]) for sets in (xs, ys)]
        self.total = pairs * self.sizes[0].mean() * self.sizes[1].mean()
        is_large = max(map(max, self.sizes)) > LARGEST_SMALL_SET
        self.remedy = SUMMARIES if is_large else NEIGHBOURS * all_pairs
        self.pairs, self.done, self.is_made = pairs, 0.0, False
        self.start: float | None = None

    def note(self, rows: Tensor, columns: Tensor) -> None:
        """Counts the pairs that have just been measured, and warns once if the job will be long."""
        if self.start is None:  # the first ones may have waited for the compiler
            self.start = monotonic()
        elif not self.is_made:
            # From a sample, since finished tiles pile up behind a slow reader.
            step = 1 + len(rows) // SAMPLED_PAIRS
            n, m = self.sizes[0][rows[::step].tolist()], self.sizes[1][columns[::step].tolist()]
            self.done += n @ m * len(rows) / max(1, len(n))
            self.is_made = (elapsed := monotonic() - self.start) >= TRIAL_SECONDS and self.done > 0
            if self.is_made and (seconds := elapsed * self.total / self.done) > LONG_SECONDS:
                span = (
                    f"{seconds / 3600:.1f} hours"
                    if seconds > 5400
                    else f"{seconds / 60:.0f} minutes"
                )
                message = f"These {self.pairs:,} distances will take about {span}. {self.remedy}"
                warnings.warn(message.strip(), SlowSolveWarning, stacklevel=2)
