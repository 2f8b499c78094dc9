"""A checked list of point sets, which may differ in size."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrd._core.inputs import PointSet, WeightedSet, as_weighted, check_comparable
from mrd.distances.base import Distance
from mrd.distances.mmd import MMD


class Sets(NamedTuple):
    points: list[Tensor]
    weights: list[Tensor]  # all 1 unless `weighted`
    weighted: bool

    @property
    def dtype(self) -> torch.dtype:
        return reduce(torch.promote_types, {points.dtype for points in self.points})

    def take(self, members: Iterable[int]) -> "Sets":
        members = list(members)
        points, weights = ([part[k] for k in members] for part in (self.points, self.weights))
        return Sets(points, weights, self.weighted)

    def arrays(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        # One type, since points are matched by their bytes; NumPy has no bfloat16.
        dtype = torch.promote_types(self.dtype, torch.float32)
        points = [points.detach().to("cpu", dtype).numpy() for points in self.points]
        return points, [weights.cpu().numpy() for weights in self.weights]


def checked(sets: Iterable[PointSet], name: str, distance: Distance) -> Sets:
    if not isinstance(distance, Distance):
        raise TypeError(f"distance must be a distance such as mrd.MRD(), not {distance!r}")
    if not isinstance(sets, Iterable):
        raise TypeError(f"{name} must be a list of point sets, not {type(sets).__name__}")
    if not (given := list(sets)):
        raise ValueError(f"{name} is empty")
    result = Sets([], [], weighted=False)
    for index, one in enumerate(given):
        points, weights = as_weighted(one, label := f"{name}[{index}]")
        if points.ndim != 2:
            raise ValueError(f"{label} must have shape (points, dim), not {tuple(points.shape)}")
        result.points.append(points)
        result.weights.append(weights)
        check_comparable(result.points[0], f"{name}[0]", points, label)
        if isinstance(distance, MMD) and distance.unbiased and weights.sum() <= 1:
            raise ValueError(f"{label} has one point or less, and the unbiased MMD needs two")
    explicit = (
        w for w, one in zip(result.weights, given, strict=True) if isinstance(one, WeightedSet)
    )
    return result._replace(weighted=any((weights != 1).any() for weights in explicit))
