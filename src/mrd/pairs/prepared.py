"""A distance together with what is done to each set before it is measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mrd._core.inputs import Masses, PointSet, WeightedSet
from mrd.distances.base import Distance
from mrd.pairs.collection import checked
from mrd.pairs.summaries import summarise


@dataclass(frozen=True)
class Prepared(Distance):
    """`distance` between sets in other units, with large ones summarised. It has no gradient."""

    distance: Distance
    centre: tuple[float, ...]
    units: tuple[float, ...]
    summary: int | None  # A set of more points than this is summarised.

    @property
    def symmetric(self) -> bool:
        return self.distance.symmetric

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return torch.stack([*map(self.distance, self.each(x), self.each(y))]).to(x.device)

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        xs, ys = (map(WeightedSet, *side) for side in zip((x, y), masses, strict=True))
        return torch.stack([*map(self.distance, self.each(xs), self.each(ys))]).to(x.device)

    def each(self, sets: Iterable[PointSet]) -> list[WeightedSet]:
        """The sets as `distance` is to see them."""
        points, weights = checked(sets, "sets", self.distance).arrays()
        if (width := points[0].shape[1]) != len(self.units):
            raise ValueError(
                f"the points have {width} coordinates, and the fitted ones had {len(self.units)}"
            )
        scaled = map(
            WeightedSet, ((one.astype(float) - self.centre) / self.units for one in points), weights
        )
        size = self.summary or np.inf
        return [summarise(one, int(size)) if np.size(one.weights) > size else one for one in scaled]

    def summarised(self, sets: Iterable[PointSet]) -> list[PointSet]:
        """The sets in their own units, such that preparing them again is quick."""
        units, prepared = np.array(self.units), self.each(sets)
        return [
            WeightedSet(np.asarray(one.points) * units + self.centre, one.weights)
            for one in prepared
        ]


def unwrapped(distance: Distance, *collections: Any) -> tuple[Any, ...]:
    """The distance and the collections, with each set prepared once rather than in every pair."""
    if not isinstance(distance, Prepared):
        return distance, *collections
    return distance.distance, *(None if one is None else distance.each(one) for one in collections)
