"""A distance between generated and real features, as a metric for torchmetrics."""

from typing import Any

import numpy as np
import torch
import torchmetrics
from torch import Tensor
from torchmetrics.utilities import dim_zero_cat

from mrd._core.inputs import Points, as_points
from mrd._core.options import check_count, check_flag
from mrd.distances.base import Distance
from mrd.distances.debiased import DebiasedMRD
from mrd.modules import shards

SIDES = {True: "real", False: "generated"}
# A sample may grow by this factor before it is cut, so that few updates have to copy it.
SLACK = 1.25


class Metric(torchmetrics.Metric):
    """`distance(real, generated)`, over all the features that `update` has been given.

    Of each side it scores a uniform random sample of at most `max_points` rows. Between updates it
    holds at most 2.5 · max_points · (dim + 1) float64 numbers on a rank, which for 2,048 features
    is 410 MB by default. The sample is the same whenever the same batches come in the same order,
    and PyTorch's global generator is left alone.

    Args:
        distance: any distance. The default is near 0 for one distribution, at any two sizes.
        max_points: the most rows of each side to score.
        **options: those of `torchmetrics.Metric`.

    >>> metric, features = Metric(), torch.randn(300, 8)
    >>> metric.update(features, real=True)
    >>> metric.update(features / 2, real=False)
    >>> bool(metric.compute() > 0.01)
    True
    """

    is_differentiable = False
    higher_is_better = False
    full_state_update = True

    def __init__(
        self, distance: Distance = DebiasedMRD(), *, max_points: int = 10_000, **options: Any
    ) -> None:
        super().__init__(**options)
        if not isinstance(distance, Distance):
            raise TypeError(f"distance must be one such as mrd.DebiasedMRD(), not {distance!r}")
        check_count(max_points, "max_points", least=2)
        self.distance, self.max_points = distance, max_points
        self.add_state("columns", torch.tensor(0), dist_reduce_fx="max")
        for side in SIDES.values():
            # Each row gets a random key as a last column, and the rows with the lowest keys stay.
            # So the ranks' samples can be joined and cut in the same way.
            self.add_state(side, [], dist_reduce_fx="cat")
            self.add_state(f"{side}_count", torch.tensor(0), dist_reduce_fx="sum")
        self.reset()

    def reset(self) -> None:
        """Forgets all the features."""
        super().reset()
        # Rows are stored flat, after an empty start, so a rank without any can still be joined.
        for side in SIDES.values():
            setattr(self, side, [torch.empty(0, dtype=torch.float64, device=self.device)])

    def update(self, features: Points, real: bool) -> None:
        """Adds rows of features, (points, dim), to the real side or to the generated one."""
        check_flag(real, "real")
        rows, side = as_points(features, "features").detach(), SIDES[bool(real)]
        if rows.ndim != 2:
            raise ValueError(f"features must have shape (points, dim), not {tuple(rows.shape)}")
        if (earlier := int(self.columns)) not in (0, rows.shape[1]):
            raise ValueError(f"features has {rows.shape[1]} columns, after others with {earlier}")
        self.columns: Tensor = torch.tensor(rows.shape[1], device=self.device)
        count, rows = getattr(self, f"{side}_count"), rows.to(self.device, torch.float64)
        rank = torch.distributed.get_rank() if shards.count(None) > 1 else 0
        keys = np.random.default_rng([rank, int(real), int(count)]).random((len(rows), 1))
        setattr(self, f"{side}_count", count + len(rows))
        (kept := getattr(self, side)).append(torch.cat([rows, rows.new_tensor(keys)], 1).flatten())
        if sum(map(len, kept)) > SLACK * self.max_points * (rows.shape[1] + 1):
            setattr(self, side, [self._sample(side).flatten()])

    def forward(self, features: Points, real: bool) -> None:
        """Calling the metric only updates it, since one side's batch has no score."""
        self.update(features, real)

    def compute(self) -> Tensor:
        """The distance, which needs features of both sides."""
        samples = [self._sample(side)[:, :-1] for side in SIDES.values()]
        for (is_real, side), sample in zip(SIDES.items(), samples, strict=True):
            if not len(sample):
                raise ValueError(f"there are no {side} features: call update(..., real={is_real})")
        return self.distance(*samples)

    def _sample(self, side: str) -> Tensor:
        rows = dim_zero_cat(getattr(self, side)).view(-1, int(self.columns) + 1)
        if len(rows) <= self.max_points:
            return rows
        return rows[rows[:, -1].topk(self.max_points, largest=False).indices]
